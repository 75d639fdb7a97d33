package dev.millrace.stream.live;

import dev.millrace.broker.Broker;
import dev.millrace.model.PartitionId;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

/** The topic tails that one loop reads for its node. May be called from any loop. */
final class TailHost implements LiveSource {
  private final Broker broker;
  private final Map<UUID, TopicTail> byTopic = new HashMap<>();

  TailHost(Broker broker) {
    this.broker = broker;
  }

  @Override
  public void follow(SpanListener listener, PartitionId partition, long offset) {
    broker
        .loop()
        .execute(
            () ->
                byTopic
                    .computeIfAbsent(
                        partition.topicId(),
                        id -> new TopicTail(broker, id, () -> byTopic.remove(id)))
                    .follow(listener, partition, offset));
  }

  @Override
  public void unfollow(SpanListener listener, PartitionId partition) {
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
