package dev.millrace.stream.live;

import dev.millrace.broker.Broker;
import dev.millrace.model.PartitionId;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

/** The tails that one loop reads for its node. Feeds call it from their own loops. */
public final class TailRegistry {
  private final Broker broker;
  private final Map<UUID, TopicTail> byTopic = new HashMap<>();

  public TailRegistry(Broker broker) {
    this.broker = broker;
  }

  /** The feed gets what comes from the offset on, or word that the tail is past it already. */
  void follow(LiveFeed feed, PartitionId partition, long offset) {
    broker
        .loop()
        .execute(
            () ->
                byTopic
                    .computeIfAbsent(
                        partition.topicId(), id -> new TopicTail(broker, () -> byTopic.remove(id)))
                    .follow(feed, partition, offset));
  }

  void unfollow(LiveFeed feed, PartitionId partition) {
    broker
        .loop()
        .execute(
            () -> {
              TopicTail tail = byTopic.get(partition.topicId());
              if (tail != null) {
                tail.unfollow(feed, partition);
              }
            });
  }
}
