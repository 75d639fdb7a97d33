package dev.millrace.client.internal;

import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Keeps an eye on a subscription's topic, which may gain partitions or be deleted. */
final class TopicWatch {
  private static final long PERIOD_NANOS = 1_000_000_000;

  private final TopicAdmin topics;
  private final TopicDescription first;
  private final String id;
  private TopicDescription latest;
  private @Nullable KafkaFuture<TopicDescription> asked;
  private long askedNanos = System.nanoTime();

  /** Blocks, and throws if there is no such topic. */
  TopicWatch(Admin admin, String topic) {
    topics = new TopicAdmin(admin);
    first = topics.find(topic);
    latest = first;
    id = TopicAdmin.id(first);
  }

  String id() {
    return id;
  }

  TopicDescription latest() {
    return latest;
  }

  boolean wasAdded(TopicPartition partition) {
    return partition.partition() >= first.partitions().size();
  }

  /** Asks now and then. It waits for nothing unless the topic seems to be gone. */
  void glance() {
    if (asked == null && System.nanoTime() - askedNanos > PERIOD_NANOS) {
      asked = topics.lookUp(first.name(), new DescribeTopicsOptions());
      askedNanos = System.nanoTime();
    } else if (asked != null && asked.isDone()) {
      KafkaFuture<TopicDescription> answer = asked;
      asked = null;
      try {
        accept(Failures.join(answer));
      } catch (MillraceException e) {
        if (!e.isRetryable()) {
          look();
        }
      }
    }
  }

  /** Blocks, and throws if the topic is gone. */
  void look() {
    accept(topics.find(first.name()));
  }

  private void accept(TopicDescription topic) {
    if (!topic.topicId().equals(first.topicId())) {
      throw new MillraceException(
          Code.UNKNOWN_TOPIC, "Topic '" + first.name() + "' was deleted and created again");
    }
    latest = topic;
  }
}
