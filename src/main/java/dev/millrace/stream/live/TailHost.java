package dev.millrace.stream.live;

import dev.millrace.broker.Broker;
import dev.millrace.model.PartitionId;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

/** The topic tails that one loop reads for its node. May be called from any loop. */
final class TailHost {
  private final Broker broker;
  private final Map<UUID, TopicTail> byTopic = new HashMap<>();

  TailHost(Broker broker) {
    this.broker = broker;
  }

  /**
   * The listener gets the records from the offset on. If the tail is already past that offset, the
   * listener first gets an empty span at the tail's offset.
   */
  void follow(TailListener listener, PartitionId partition, long offset) {
    broker
        .loop()
        .execute(
            () ->
                byTopic
                    .computeIfAbsent(
                        partition.topicId(), id -> new TopicTail(broker, () -> byTopic.remove(id)))
                    .follow(listener, partition, offset));
  }

  void unfollow(TailListener listener, PartitionId partition) {
    broker
        .loop()
        .execute(
            () -> {
              TopicTail tail = byTopic.get(partition.topicId());
              if (tail != null) {
                tail.unfollow(listener, partition);
              }
            });
  }
}
