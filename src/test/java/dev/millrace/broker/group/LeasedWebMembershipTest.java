package dev.millrace.broker.group;

import static dev.millrace.testing.TestBroker.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.disk.FakeDisk;
import dev.millrace.testing.TestBroker;
import io.vertx.core.json.JsonObject;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Web members and their leases, seen from real sockets. */
class LeasedWebMembershipTest {
  private final FakeDisk disk = new FakeDisk(1);
  private final TestBroker broker =
      new TestBroker(Path.of("/data")).withDisk(disk).withEncodedBus().start();

  @AfterEach
  void stop() {
    disk.makeRoom();
    broker.close();
  }

  @Test
  void whenTheCoordinatorReloadsAMemberStopsAndRejoinsByItself() throws InterruptedException {
    String topic = broker.topic(1);
    get(broker.producer(Map.of()).send(new ProducerRecord<>(topic, "one")));
    Page page = new Page(topic);
    assertThat(page.nextAssignment()).containsExactly(0);

    disk.setCapacity(0);
    page.send(JsonObject.of("op", "commit", "id", "s", "offsets", JsonObject.of("0", 1)));

    assertThat(page.nextAssignment()).isEmpty();
    disk.makeRoom();
    assertThat(page.nextAssignment()).containsExactly(0);
  }

  @Test
  void noMemberHoldsAPartitionAfterARestart() throws InterruptedException {
    String topic = broker.topic(2);
    assertThat(new Page(topic).nextAssignment()).hasSize(2);

    disk.halt();
    broker.stop();
    disk.kill();
    broker.start();

    assertThat(new Page(topic).nextAssignment()).hasSize(2);
  }

  @Test
  void aKafkaConsumerSharesTheGroupAndKafkasToolsShowBoth() throws InterruptedException {
    String topic = broker.topic(2);
    Page page = new Page(topic);
    page.nextAssignment();
    var consumer =
        broker.consumer(
            Map.of("group.id", topic, "group.protocol", "consumer", "client.id", "job"));
    consumer.subscribe(List.of(topic));
    consumer.poll(Duration.ofMillis(10));

    page.next("revoke");
    page.send(new JsonObject().put("op", "release").put("id", "s"));
    assertThat(page.nextAssignment()).containsExactly(0);
    await()
        .pollInSameThread()
        .until(
            () ->
                consumer.poll(Duration.ofMillis(10)).isEmpty() && !consumer.assignment().isEmpty());

    assertThat(
            get(broker.admin().describeConsumerGroups(List.of(topic)).all()).get(topic).members())
        .extracting(member -> member.clientId() + member.assignment().topicPartitions())
        .containsExactlyInAnyOrder("page[" + topic + "-0]", "job[" + topic + "-1]");
  }

  /** One subscription, in the group that is named like its topic. */
  private final class Page implements WebSocket.Listener {
    private final BlockingQueue<JsonObject> frames = new LinkedBlockingQueue<>();
    private final StringBuilder text = new StringBuilder();
    private final WebSocket socket;

    Page(String topic) {
      URI uri = URI.create("ws://127.0.0.1:" + broker.httpPort() + "/v1/ws");
      socket = get(HttpClient.newHttpClient().newWebSocketBuilder().buildAsync(uri, this));
      send(
          JsonObject.of(
              "op", "subscribe", "id", "s", "topic", topic, "group", topic, "name", "page"));
    }

    @Override
    public CompletionStage<?> onText(WebSocket from, CharSequence part, boolean last) {
      text.append(part);
      if (last) {
        frames.add(new JsonObject(text.toString()));
        text.setLength(0);
      }
      from.request(1);
      return null;
    }

    void send(JsonObject frame) {
      get(socket.sendText(frame.encode(), true));
    }

    JsonObject next(String op) throws InterruptedException {
      while (true) {
        JsonObject frame = frames.poll(30, TimeUnit.SECONDS);
        assertThat(frame).as("a frame with op %s", op).isNotNull();
        if (frame.getString("op").equals(op)) {
          return frame;
        }
      }
    }

    List<Object> nextAssignment() throws InterruptedException {
      return next("assigned").getJsonArray("partitions").stream().toList();
    }
  }
}
