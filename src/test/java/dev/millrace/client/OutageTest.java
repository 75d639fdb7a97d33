package dev.millrace.client;

import static dev.millrace.client.ClientFixture.fails;
import static dev.millrace.client.ClientFixture.get;
import static dev.millrace.client.ClientFixture.soon;
import static dev.millrace.client.ClientFixture.texts;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.MillraceException.Code;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("heavy")
class OutageTest {
  @Test
  void aMemberAndASenderRideOutARestart() {
    try (var fixture = new ClientFixture(Map.of())) {
      String topic = fixture.topic(1, "before");
      List<String> member = texts(fixture.subscribe(topic, new SubscribeOptions().setGroup("g")));
      List<String> alone =
          texts(fixture.subscribe(topic, new SubscribeOptions().setFrom(Position.earliest())));
      soon(() -> assertThat(fixture.committed("g")).containsExactly(1L));

      fixture.broker.restart();
      fixture.send(topic, 0, "after");

      soon(() -> assertThat(fixture.committed("g")).containsExactly(2L));
      soon(() -> assertThat(alone).containsExactly("before", "after"));
      assertThat(member).containsExactly("before", "after");
    }
  }

  @Test
  void withoutABrokerTheQueueIsBoundedAndEveryCallEnds() {
    try (var fixture = new ClientFixture(Map.of())) {
      String topic = fixture.topic(1);
      var options =
          new ClientOptions()
              .setServers(fixture.broker.servers())
              .setTimeout(Duration.ofSeconds(4));
      MillraceClient client = get(MillraceClient.connect(fixture.vertx, options));
      get(client.subscribe(topic, new SubscribeOptions().setGroup("g")));
      get(fixture.client.close());
      fixture.broker.close();

      var large = NewRecord.of("x".repeat(1_000_000));
      List<Future<Place>> sent =
          IntStream.range(0, 70).mapToObj(n -> client.send(topic, large)).toList();
      Future<?> listed = client.topics().list();
      Future<?> subscribed = client.subscribe(topic);
      Future<?> found = client.get(topic, "k");
      Future<?> viewed = client.view(topic);

      fails(sent.get(69), Code.QUEUE_FULL);
      sent.subList(0, 67).forEach(each -> fails(each, Code.UNAVAILABLE));
      fails(listed, Code.UNAVAILABLE);
      fails(subscribed, Code.UNAVAILABLE);
      fails(found, Code.UNAVAILABLE);
      fails(viewed, Code.UNAVAILABLE);
      fails(MillraceClient.connect(fixture.vertx, options), Code.UNAVAILABLE);
      get(client.close());
    }
  }
}
