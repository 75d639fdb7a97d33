package dev.millrace.web;

import static dev.millrace.web.TestJson.range;
import static dev.millrace.web.TestJson.values;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.TestBroker;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Enough readers of one topic that the send queue takes several slices to go round them. */
class LargeFanOutTest extends WebTestBase {
  private static final int RECORDS = 300;

  @Override
  TestBroker configure(TestBroker unstarted) {
    return unstarted.with("event-loops", "2");
  }

  @Test
  void everyoneGetsEveryRecordInOrderWhileOthersComeAndGo() {
    String topic = broker.topic(1);
    List<TestWebSocketClient> readers = new ArrayList<>();
    for (int i = 0; i < 350; i++) {
      readers.add(client().subscribe(topic, ""));
    }
    TestWebSocketClient lowCredit = client().subscribe(topic, "'credit':100");

    for (int n = 0; n < RECORDS; n++) {
      http.produce(topic, TestJson.numbered(n, n + 1));
      if (n % 10 == 0) {
        readers.remove(0).close();
        readers.add(client().subscribe(topic, "'from':'earliest'"));
      }
    }

    for (TestWebSocketClient reader : readers) {
      assertThat(values(reader.take(RECORDS))).isEqualTo(range(0, RECORDS));
    }
    assertThat(values(lowCredit.take(100))).isEqualTo(range(0, 100));
    lowCredit.expectNothing();
  }
}
