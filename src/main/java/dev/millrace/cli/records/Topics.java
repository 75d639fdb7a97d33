package dev.millrace.cli.records;

import dev.millrace.client.internal.Failures;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/** Asks about topics without creating them. */
final class Topics {
  private Topics() {}

  static @Nullable TopicDescription find(Admin admin, String topic, Duration timeout) {
    var options = new DescribeTopicsOptions().timeoutMs((int) timeout.toMillis());
    try {
      return await(admin.describeTopics(List.of(topic), options).allTopicNames()).get(topic);
    } catch (UnknownTopicOrPartitionException missing) {
      return null;
    }
  }

  /** Throws what the call failed with. */
  static <T> T await(KafkaFuture<T> call) {
    try {
      return call.toCompletionStage().toCompletableFuture().join();
    } catch (CompletionException wrapped) {
      throw Failures.unwrap(wrapped) instanceof RuntimeException cause ? cause : wrapped;
    }
  }
}
