package dev.millrace.transaction;

import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.transaction.api.Parts;
import dev.millrace.transaction.api.Phase;
import dev.millrace.transaction.api.ProducerEpoch;
import org.jspecify.annotations.Nullable;

/**
 * All that is stored of a transactional id, and the steps from one standing to the next. Times are
 * by the wall clock.
 *
 * @param previous the same producer's epoch before this one, while it may not have heard of this
 *     one
 * @param position in the log: where the transaction was opened or, once it is, decided
 */
record Standing(
    ProducerEpoch producer,
    @Nullable ProducerEpoch previous,
    int timeoutMs,
    Phase phase,
    long startedMs,
    long changedMs,
    long position,
    Parts parts) {
  private static final long NEVER = -1;

  static Standing empty(
      ProducerEpoch producer, @Nullable ProducerEpoch previous, int timeoutMs, long nowMs) {
    return new Standing(producer, previous, timeoutMs, Phase.EMPTY, NEVER, nowMs, 0, Parts.NONE);
  }

  boolean isHeldBy(ProducerEpoch claimant) {
    return claimant.equals(producer) && !producer.isSpent();
  }

  Standing adding(Parts more, long at, long nowMs) {
    return phase == Phase.ONGOING
        ? new Standing(
            producer, null, timeoutMs, phase, startedMs, nowMs, position, parts.with(more))
        : new Standing(producer, null, timeoutMs, Phase.ONGOING, nowMs, nowMs, at, more);
  }

  Standing decided(boolean commits, long at, long nowMs) {
    Phase next = commits ? Phase.PREPARE_COMMIT : Phase.PREPARE_ABORT;
    long sinceMs = phase == Phase.ONGOING ? startedMs : nowMs;
    return new Standing(producer, null, timeoutMs, next, sinceMs, nowMs, at, parts);
  }

  /** With the next epoch. If {@code mayFollow}, the holder can still ask what that is. */
  Standing bumped(boolean mayFollow) {
    return heldBy(producer.next(), mayFollow ? producer : null);
  }

  /** With another producer id, if this one has no epoch left. */
  Standing renewed(long spareId) {
    return producer.isSpent() ? heldBy(fresh(spareId), previous) : this;
  }

  Standing completed(long nowMs) {
    Phase next = phase.commits() ? Phase.COMPLETE_COMMIT : Phase.COMPLETE_ABORT;
    return new Standing(
        producer, previous, timeoutMs, next, startedMs, nowMs, position, Parts.NONE);
  }

  /** Whom a decided transaction's markers name: the id that wrote it, even if that is replaced. */
  ProducerEpoch marked() {
    return previous != null && previous.id() != producer.id() ? previous.next() : producer;
  }

  /** About how much memory it takes, with what keeps it. */
  long bytes(String transactionalId) {
    long groupBytes = parts.groups().stream().mapToLong(id -> 96 + id.length()).sum();
    return 512 + transactionalId.length() + 96L * parts.partitions().size() + groupBytes;
  }

  static ProducerEpoch fresh(long spareId) {
    if (spareId < 0) {
      throw new Refusal(ErrorCode.INVALID_REQUEST, "A new producer id is due, and none was given");
    }
    return new ProducerEpoch(spareId, (short) 0);
  }

  private Standing heldBy(ProducerEpoch next, @Nullable ProducerEpoch before) {
    return new Standing(next, before, timeoutMs, phase, startedMs, changedMs, position, parts);
  }
}
