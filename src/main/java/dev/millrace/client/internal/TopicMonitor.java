package dev.millrace.client.internal;

import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import dev.millrace.client.internal.common.ClientErrors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Monitors a subscription's topic, which may gain partitions or be deleted. */
final class TopicMonitor {
  private static final long PERIOD_NANOS = 1_000_000_000;

  private final TopicAdmin topics;
  private final TopicDescription first;
  private final String id;
  private TopicDescription latest;
  private @Nullable KafkaFuture<TopicDescription> pending;
  private long requestedNanos = System.nanoTime();

  /** Blocks, and throws if there is no such topic. */
  TopicMonitor(Admin admin, String topic) {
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

  /** Describes the topic once a second. Blocks only if the topic seems to be gone. */
  void maybeRefresh() {
    if (pending == null && System.nanoTime() - requestedNanos > PERIOD_NANOS) {
      pending = topics.lookUp(first.name(), new DescribeTopicsOptions());
      requestedNanos = System.nanoTime();
    } else if (pending != null && pending.isDone()) {
      KafkaFuture<TopicDescription> response = pending;
      pending = null;
      try {
        accept(ClientErrors.join(response));
      } catch (MillraceException e) {
        if (!e.isRetryable()) {
          refresh();
        }
      }
    }
  }

  /** Blocks, and throws if the topic is gone. */
  void refresh() {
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
