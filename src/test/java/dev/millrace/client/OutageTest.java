package dev.millrace.client;

import static dev.millrace.client.ClientRig.fails;
import static dev.millrace.client.ClientRig.get;
import static dev.millrace.client.ClientRig.soon;
import static dev.millrace.client.ClientRig.texts;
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
    try (var rig = new ClientRig(Map.of())) {
      String topic = rig.topic(1, "before");
      List<String> member = texts(rig.subscribe(topic, new SubscribeOptions().setGroup("g")));
      List<String> alone =
          texts(rig.subscribe(topic, new SubscribeOptions().setFrom(Position.earliest())));
      soon(() -> assertThat(rig.committed("g")).containsExactly(1L));

      rig.broker.restart();
      rig.send(topic, 0, "after");

      soon(() -> assertThat(rig.committed("g")).containsExactly(2L));
      soon(() -> assertThat(alone).containsExactly("before", "after"));
      assertThat(member).containsExactly("before", "after");
    }
  }

  @Test
  void withoutABrokerTheQueueIsBoundedAndEveryCallEnds() {
    try (var rig = new ClientRig(Map.of())) {
      String topic = rig.topic(1);
      var options =
          new ClientOptions().setServers(rig.broker.servers()).setTimeout(Duration.ofSeconds(4));
      MillraceClient client = get(MillraceClient.connect(rig.vertx, options));
      get(client.subscribe(topic, new SubscribeOptions().setGroup("g")));
      get(rig.client.close());
      rig.broker.close();

      var large = NewRecord.of("x".repeat(1_000_000));
      List<Future<Place>> sent =
          IntStream.range(0, 70).mapToObj(n -> client.send(topic, large)).toList();
      Future<?> listed = client.topics().list();
      Future<?> subscribed = client.subscribe(topic);

      fails(sent.get(69), Code.QUEUE_FULL);
      sent.subList(0, 67).forEach(each -> fails(each, Code.UNAVAILABLE));
      fails(listed, Code.UNAVAILABLE);
      fails(subscribed, Code.UNAVAILABLE);
      fails(MillraceClient.connect(rig.vertx, options), Code.UNAVAILABLE);
      get(client.close());
    }
  }
}
