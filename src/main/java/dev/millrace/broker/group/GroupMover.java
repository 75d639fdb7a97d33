package dev.millrace.broker.group;

import dev.millrace.broker.fetch.PartitionReader;
import dev.millrace.broker.pipe.PipeGroups;
import dev.millrace.broker.rpc.Retries;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.OffsetBounds;
import io.vertx.core.Future;
import java.util.Map;

/**
 * Moves a group's offsets, but never outside the log. A consumer that finds its offset there falls
 * back on its own settings, which by default skip every record.
 */
public record GroupMover(
    Loop loop, GroupCoordinatorClient groups, PartitionReader reads, PipeGroups pipes) {
  /** Moves all of these partitions or none. A dry run only checks the offsets. */
  public Future<Void> move(
      Principal principal,
      String groupId,
      Topic topic,
      Map<Integer, Long> offsets,
      boolean dryRun) {
    return groups
        .coordinatorOf(principal, groupId) // For its check of the right to know of the group.
        .compose(
            unused -> {
              pipes.requireMovable(groupId);
              return Future.all(
                  offsets.entrySet().stream()
                      .map(at -> check(principal, topic, at.getKey(), at.getValue()))
                      .toList());
            })
        .compose(
            unused ->
                dryRun
                    ? Future.succeededFuture()
                    : groups.resetOffsets(principal, groupId, topic, offsets));
  }

  private Future<Long> check(Principal principal, Topic topic, int index, long offset) {
    PartitionId partition = topic.partition(index);
    return Retries.retry(loop, () -> reads.status(principal, partition))
        .map(status -> requireWithin(status.bounds(), topic, index, offset));
  }

  private static long requireWithin(OffsetBounds bounds, Topic topic, int index, long offset) {
    if (offset < bounds.logStartOffset()) {
      throw new BrokerException(
          ErrorCode.OFFSET_OUT_OF_RANGE,
          "Offset %d is before the start of partition %d of %s, which is %d: older records are gone"
              .formatted(offset, index, topic.name(), bounds.logStartOffset()));
    }
    if (offset > bounds.highWatermark()) {
      throw new BrokerException(
          ErrorCode.OFFSET_OUT_OF_RANGE,
          "Offset %d is past the end of partition %d of %s, which is %d"
              .formatted(offset, index, topic.name(), bounds.highWatermark()));
    }
    return offset;
  }
}
