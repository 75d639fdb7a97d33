package dev.millrace.client.internal;

import static java.util.stream.Collectors.toMap;

import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import dev.millrace.client.Position;
import dev.millrace.client.internal.common.ClientErrors;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;

/**
 * Looks up partitions' offsets, as a {@code read_committed} consumer sees them. The methods block.
 */
public final class OffsetLookup {
  private final Admin admin;

  public OffsetLookup(Admin admin) {
    this.admin = admin;
  }

  public Map<TopicPartition, Long> starts(Collection<TopicPartition> partitions) {
    return list(partitions, OffsetSpec.earliest());
  }

  public Map<TopicPartition, Long> ends(Collection<TopicPartition> partitions) {
    return list(partitions, OffsetSpec.latest());
  }

  /** The offsets that a position stands for. It leaves out what {@link Position#offsets} does. */
  public Map<TopicPartition, Long> resolve(
      Collection<TopicPartition> partitions, Position position) {
    if (position instanceof Position.Earliest) {
      return starts(partitions);
    }
    // The ends are read first, so that a record which arrives meanwhile is not skipped.
    Map<TopicPartition, Long> offsets = ends(partitions);
    if (position instanceof Position.Last last && last.count() > 0) {
      starts(partitions)
          .forEach(
              (partition, start) ->
                  offsets.computeIfPresent(
                      partition, (unused, end) -> Math.max(start, end - last.count())));
    } else if (position instanceof Position.Time time) {
      offsets.putAll(list(partitions, OffsetSpec.forTimestamp(time.time().toEpochMilli())));
    } else if (position instanceof Position.Offsets given) {
      offsets.keySet().removeIf(partition -> !given.offsets().containsKey(partition.partition()));
      offsets.replaceAll(
          (partition, end) ->
              within(partition, given.offsets().getOrDefault(partition.partition(), end), end));
    }
    return offsets;
  }

  /** Refuses a position that names a partition which the topic lacks. */
  public static void checkPartitions(TopicDescription topic, Position position) {
    if (position instanceof Position.Offsets given) {
      given.offsets().keySet().forEach(partition -> TopicAdmin.partition(topic, partition));
    }
  }

  static MillraceException pastTheEnd(TopicPartition partition, long offset, long end) {
    return new MillraceException(
        Code.OFFSET_OUT_OF_RANGE,
        "Offset "
            + offset
            + " is past the end of partition "
            + partition.partition()
            + " of '"
            + partition.topic()
            + "', which is "
            + end);
  }

  static Map<Integer, Long> byNumber(Map<TopicPartition, Long> offsets) {
    Map<Integer, Long> numbered = new TreeMap<>();
    offsets.forEach((partition, offset) -> numbered.put(partition.partition(), offset));
    return numbered;
  }

  static Map<TopicPartition, OffsetAndMetadata> toCommit(Map<TopicPartition, Long> offsets) {
    Map<TopicPartition, OffsetAndMetadata> commit = new HashMap<>();
    offsets.forEach((partition, offset) -> commit.put(partition, new OffsetAndMetadata(offset)));
    return commit;
  }

  private static long within(TopicPartition partition, long offset, long end) {
    if (offset > end) {
      throw pastTheEnd(partition, offset, end);
    }
    return offset;
  }

  /** Leaves out the partitions that have no such offset. */
  private Map<TopicPartition, Long> list(Collection<TopicPartition> partitions, OffsetSpec spec) {
    Map<TopicPartition, OffsetSpec> request = partitions.stream().collect(toMap(p -> p, p -> spec));
    Map<TopicPartition, Long> offsets = new HashMap<>();
    ClientErrors.join(
            admin.listOffsets(request, new ListOffsetsOptions(IsolationLevel.READ_COMMITTED)).all())
        .forEach((partition, found) -> offsets.put(partition, found.offset()));
    offsets.values().removeIf(offset -> offset < 0);
    return offsets;
  }
}
