package dev.millrace.web;

import static dev.millrace.web.TestJson.numbered;
import static dev.millrace.web.TestJson.range;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class ServerSentEventsTest extends WebTestBase {
  @Test
  void anyEventsIdResumesExactlyAndBeatsFrom() {
    String topic = topicOf(3, 12);
    List<Integer> seen = new ArrayList<>();
    String id = "";
    for (int n = 0; n < 12; n++) {
      TestEventSource events = new TestEventSource(this, topic, "from=earliest", id);
      seen.add(events.next(null).get("value").asInt());
      id = events.id;
    }
    assertThat(seen).containsExactlyInAnyOrderElementsOf(range(0, 12));
  }

  @Test
  void fromNowCanBeResumedBeforeAnyRecordCameAndTakesInNewPartitions() {
    String topic = topicOf(1, 5);
    TestEventSource events = new TestEventSource(this, topic, "", "");
    assertThat(events.response.headers().firstValue("Content-Type").orElseThrow())
        .startsWith("text/event-stream");
    assertThat(events.response.headers().firstValue("X-Accel-Buffering")).contains("no");
    events.block();
    String id = events.id;
    http.grow(topic, 3);
    http.produce(topic, "{'partition':2,'value':7}");
    assertThat(events.next(null).get("value").asInt()).isEqualTo(7);
    assertThat(new TestEventSource(this, topic, "", id).next(null).get("value").asInt())
        .isEqualTo(7);
  }

  @Test
  void aPayloadCannotEndItsEvent() {
    String topic = broker.topic(1);
    http.produce(
        topic,
        "{'key':'\\r\\nid: 9','text':'\\n\\nevent: gap\\ndata: 1\\r\\r'},{'text':'{\\r\\n}\\n\\n'}");
    TestEventSource events = new TestEventSource(this, topic, "from=earliest", "");
    assertThat(events.next(null).get("text").asText()).isEqualTo("\n\nevent: gap\ndata: 1\r\r");
    assertThat(events.next(null).get("value")).isEqualTo(TestJson.of("{}"));
  }

  @Test
  void aReaderThatFallsBehindGetsEverything() {
    String topic = broker.topic(1);
    TestEventSource events = new TestEventSource(this, topic, "filter=value%3E%3D0", "");
    for (int from = 0; from < 60_000; from += 20_000) {
      http.produce(topic, numbered(from, from + 20_000));
    }
    for (int n = 0; n < 60_000; n++) {
      assertThat(events.next(null).get("value").asInt()).isEqualTo(n);
    }
  }

  @Test
  void reportsAGapAndADeletedTopic() {
    String topic = topicOf(1, 5);
    TestEventSource first = new TestEventSource(this, topic, "from=earliest", "");
    first.next(null);
    deleteBefore(topic, 4);
    TestEventSource events = new TestEventSource(this, topic, "", first.id);
    assertThat(events.next("gap")).isEqualTo(TestJson.of("{'partition':0,'from':1,'to':4}"));
    events.next(null);
    http.recreate(topic);
    assertThat(events.next("error").get("code").asText()).isEqualTo("unknown_topic");
    assertThat(events.lines.hasNext()).isFalse();
    String path = "/v1/topics/" + topic + "/events";
    http.get(path, "Last-Event-ID", events.id).error(404, "unknown_topic");
    http.get(path, "Last-Event-ID", "42").error(400, "bad_request");
  }
}
