package dev.millrace.cli.consume;

import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * The next offset to print in each assigned partition. The consumer's own position is ahead by what
 * it has fetched, so these are the offsets that a group commits.
 */
final class ConsumedOffsets implements ConsumerRebalanceListener {
  private final Consumer<byte[], byte[]> consumer;
  private final boolean inGroup;
  private final Map<TopicPartition, Long> startOffsets;
  private final Map<TopicPartition, Long> next = new HashMap<>();
  private final Map<TopicPartition, Long> committed = new HashMap<>();
  private boolean wasAssigned;
  private long changedNanos;

  /**
   * A partition that {@code startOffsets} lacks was added later, and is read from its first record.
   */
  ConsumedOffsets(
      Consumer<byte[], byte[]> consumer, boolean inGroup, Map<TopicPartition, Long> startOffsets) {
    this.consumer = consumer;
    this.inGroup = inGroup;
    this.startOffsets = startOffsets;
  }

  Map<TopicPartition, Long> nextOffsets() {
    return next;
  }

  boolean wasAssigned() {
    return wasAssigned;
  }

  long nanosSinceChange() {
    return System.nanoTime() - changedNanos;
  }

  void advance(TopicPartition partition, long offset) {
    next.computeIfPresent(partition, (same, old) -> Math.max(old, offset));
  }

  void seek(TopicPartition partition, long offset) {
    next.put(partition, offset);
    consumer.seek(partition, offset);
  }

  void commit() {
    Map<TopicPartition, OffsetAndMetadata> changed = new HashMap<>();
    next.forEach(
        (partition, offset) -> {
          if (inGroup && !offset.equals(committed.get(partition))) {
            changed.put(partition, new OffsetAndMetadata(offset));
          }
        });
    if (!changed.isEmpty()) {
      consumer.commitSync(changed);
      committed.putAll(next);
    }
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
    Map<TopicPartition, OffsetAndMetadata> stored =
        inGroup ? consumer.committed(new HashSet<>(partitions)) : Map.of();
    for (TopicPartition partition : partitions) {
      OffsetAndMetadata storedOffset = stored.get(partition);
      seek(
          partition,
          storedOffset != null ? storedOffset.offset() : startOffsets.getOrDefault(partition, 0L));
      if (storedOffset != null) {
        committed.put(partition, storedOffset.offset());
      }
    }
    wasAssigned = true;
    changedNanos = System.nanoTime();
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
    commit();
    onPartitionsLost(partitions);
  }

  @Override
  public void onPartitionsLost(Collection<TopicPartition> partitions) {
    partitions.forEach(next::remove);
    partitions.forEach(committed::remove);
    changedNanos = System.nanoTime();
  }
}
