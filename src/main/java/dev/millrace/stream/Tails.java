package dev.millrace.stream;

import dev.millrace.broker.Broker;
import dev.millrace.model.PartitionId;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

/** The tails that one loop reads for its node. Feeds call it from their own loops. */
final class Tails {
  private final Broker broker;
  private final Map<UUID, Tail> byTopic = new HashMap<>();

  Tails(Broker broker) {
    this.broker = broker;
  }

  /** The feed gets what comes from the offset on, or word that the tail is past it already. */
  void follow(Feed feed, PartitionId partition, long offset) {
    broker
        .loop()
        .execute(
            () ->
                byTopic
                    .computeIfAbsent(
                        partition.topicId(), id -> new Tail(broker, () -> byTopic.remove(id)))
                    .follow(feed, partition, offset));
  }

  void unfollow(Feed feed, PartitionId partition) {
    broker
        .loop()
        .execute(
            () -> {
              Tail tail = byTopic.get(partition.topicId());
              if (tail != null) {
                tail.unfollow(feed, partition);
              }
            });
  }
}
