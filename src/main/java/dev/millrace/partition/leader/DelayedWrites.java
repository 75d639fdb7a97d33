package dev.millrace.partition.leader;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.producer.PendingWrite;
import dev.millrace.partition.replica.Replica;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;

/**
 * The writes that are in a leader's log and wait to be acknowledged, like Kafka's delayed produces.
 */
final class DelayedWrites {
  private final Replica replica;

  /** Every write above the high watermark, in the order of arrival. */
  private final Queue<PendingWrite> uncommitted = new ArrayDeque<>(1);

  /** The {@code acks=1} writes of a replicated partition, which wait only for this node's log. */
  private final Queue<PendingWrite> awaitingLocalDurability = new ArrayDeque<>(1);

  DelayedWrites(Replica replica) {
    this.replica = replica;
  }

  void addAll(List<PendingWrite> writes, boolean hasFollowers) {
    uncommitted.addAll(writes);
    if (hasFollowers) {
      writes.stream().filter(write -> !write.awaitsCommit()).forEach(awaitingLocalDurability::add);
    }
  }

  void acknowledgeDurable(long durableEndOffset) {
    while (!awaitingLocalDurability.isEmpty()
        && awaitingLocalDurability.element().nextOffset() <= durableEndOffset) {
      awaitingLocalDurability.remove().acknowledge(replica.log().startOffset());
    }
  }

  /** Returns the size in bytes of the writes that were committed. */
  long acknowledgeCommitted(long highWatermark) {
    long bytes = 0;
    while (!uncommitted.isEmpty() && uncommitted.element().nextOffset() <= highWatermark) {
      PendingWrite write = uncommitted.remove();
      bytes += write.bytes();
      write.acknowledge(replica.log().startOffset());
    }
    return bytes;
  }

  /**
   * Times out the writes that wait for followers. It also drops the acknowledged ones, so that a
   * long outage does not pile them up.
   */
  void expire(long monotonicMs) {
    long durableEnd = replica.durableEndOffset();
    uncommitted.removeIf(
        write -> {
          if (write.deadlineMs() <= monotonicMs && write.nextOffset() <= durableEnd) {
            String message = "The replicas of " + replica + " did not take the write in time";
            write.response().tryFail(new BrokerException(ErrorCode.REQUEST_TIMED_OUT, message));
          }
          return write.response().future().isComplete();
        });
  }

  void failAll(BrokerException reason) {
    uncommitted.forEach(write -> write.response().tryFail(reason));
  }
}
