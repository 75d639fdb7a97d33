package dev.millrace.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.Topic;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** Reads the audit trail from its start, with a stock consumer. */
public final class AuditReader {
  private final KafkaConsumer<String, String> consumer;
  private final Queue<JsonObject> unread = new ArrayDeque<>();

  public AuditReader(KafkaConsumer<String, String> consumer) {
    this.consumer = consumer;
    consumer.assign(List.of(new TopicPartition(Topic.AUDIT, 0)));
    consumer.seekToBeginning(consumer.assignment());
  }

  /** The entries since the last call, up to and including the first that matches. */
  public List<JsonObject> upTo(Predicate<JsonObject> isLast) {
    List<JsonObject> read = new ArrayList<>();
    Instant deadline = Instant.now().plusSeconds(60);
    while (true) {
      if (unread.isEmpty()) {
        assertThat(Instant.now()).as("the awaited entry after %s", read).isBefore(deadline);
        consumer.poll(Duration.ofMillis(200)).forEach(it -> unread.add(new JsonObject(it.value())));
      } else {
        JsonObject entry = unread.remove();
        read.add(entry);
        if (isLast.test(entry)) {
          return read;
        }
      }
    }
  }

  /** The entries since the last call. They keep their order, so a marker shows that all came. */
  public List<JsonObject> upToNow(Admin admin) {
    String marker = Secured.newName("marker");
    var topic = new NewTopic(marker, 1, (short) 1);
    TestBroker.get(
        admin.createTopics(List.of(topic), new CreateTopicsOptions().validateOnly(true)).all());
    return upTo(entry -> entry.getString("resource").equals("topic:" + marker));
  }

  /** Skips to the next entry with this {@link #summary}. */
  public JsonObject next(String summary) {
    List<JsonObject> read = upTo(entry -> summary(entry).equals(summary));
    return read.get(read.size() - 1);
  }

  /** The user, action, resource and outcome, with spaces between them. */
  public static String summary(JsonObject entry) {
    return String.join(
        " ",
        entry.getString("user"),
        entry.getString("action"),
        entry.getString("resource"),
        entry.getString("outcome"));
  }
}
