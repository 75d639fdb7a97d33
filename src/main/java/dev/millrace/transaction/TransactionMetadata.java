package dev.millrace.transaction;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import dev.millrace.transaction.api.TransactionParticipants;
import dev.millrace.transaction.api.TransactionPhase;
import org.jspecify.annotations.Nullable;

/**
 * The stored state of a transactional id, and its transitions. Times are by the wall clock.
 *
 * @param previous the same producer's previous epoch, while it may not have learnt of the current
 *     one
 * @param position in the transaction log: of the record that opened the transaction or, once there
 *     is one, of its decision
 */
record TransactionMetadata(
    ProducerIdAndEpoch producer,
    @Nullable ProducerIdAndEpoch previous,
    int timeoutMs,
    TransactionPhase phase,
    long startedMs,
    long updatedMs,
    long position,
    TransactionParticipants participants) {
  private static final long NEVER = -1;

  static TransactionMetadata empty(
      ProducerIdAndEpoch producer,
      @Nullable ProducerIdAndEpoch previous,
      int timeoutMs,
      long nowMs) {
    return new TransactionMetadata(
        producer,
        previous,
        timeoutMs,
        TransactionPhase.EMPTY,
        NEVER,
        nowMs,
        0,
        TransactionParticipants.NONE);
  }

  boolean isCurrentProducer(ProducerIdAndEpoch caller) {
    return caller.equals(producer) && !producer.isEpochExhausted();
  }

  TransactionMetadata withParticipants(
      TransactionParticipants added, long logPosition, long nowMs) {
    return phase == TransactionPhase.ONGOING
        ? new TransactionMetadata(
            producer, null, timeoutMs, phase, startedMs, nowMs, position, participants.with(added))
        : new TransactionMetadata(
            producer, null, timeoutMs, TransactionPhase.ONGOING, nowMs, nowMs, logPosition, added);
  }

  TransactionMetadata prepared(boolean commits, long logPosition, long nowMs) {
    TransactionPhase next =
        commits ? TransactionPhase.PREPARE_COMMIT : TransactionPhase.PREPARE_ABORT;
    long sinceMs = phase == TransactionPhase.ONGOING ? startedMs : nowMs;
    return new TransactionMetadata(
        producer, null, timeoutMs, next, sinceMs, nowMs, logPosition, participants);
  }

  /** With {@code keepsPrevious}, the current producer can still learn the new epoch. */
  TransactionMetadata withBumpedEpoch(boolean keepsPrevious) {
    return withProducer(producer.nextEpoch(), keepsPrevious ? producer : null);
  }

  /** Switches to the spare producer id, if the current one has no epoch left. */
  TransactionMetadata withNewIdIfExhausted(long spareProducerId) {
    return producer.isEpochExhausted()
        ? withProducer(newProducer(spareProducerId), previous)
        : this;
  }

  TransactionMetadata completed(long nowMs) {
    TransactionPhase next =
        phase.commits() ? TransactionPhase.COMPLETE_COMMIT : TransactionPhase.COMPLETE_ABORT;
    return new TransactionMetadata(
        producer,
        previous,
        timeoutMs,
        next,
        startedMs,
        nowMs,
        position,
        TransactionParticipants.NONE);
  }

  /**
   * The producer that a decided transaction's markers name: the id that wrote it, even if that has
   * been replaced.
   */
  ProducerIdAndEpoch markerProducer() {
    return previous != null && previous.id() != producer.id() ? previous.nextEpoch() : producer;
  }

  /** An estimate of the heap used for this id. */
  long bytes(String transactionalId) {
    long groupBytes = participants.groups().stream().mapToLong(id -> 96 + id.length()).sum();
    return 512 + transactionalId.length() + 96L * participants.partitions().size() + groupBytes;
  }

  static ProducerIdAndEpoch newProducer(long spareProducerId) {
    if (spareProducerId < 0) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST, "A new producer id is due, and none was given");
    }
    return new ProducerIdAndEpoch(spareProducerId, (short) 0);
  }

  private TransactionMetadata withProducer(
      ProducerIdAndEpoch next, @Nullable ProducerIdAndEpoch before) {
    return new TransactionMetadata(
        next, before, timeoutMs, phase, startedMs, updatedMs, position, participants);
  }
}
