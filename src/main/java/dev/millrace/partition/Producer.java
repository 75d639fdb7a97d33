package dev.millrace.partition;

import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.record.Batch;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a partition remembers of one producer, to tell its retries from its new batches. */
record Producer(short epoch, int nextSequence, long lastWriteMs, List<Stored> recent) {
  /** As many as a Kafka producer has in flight. */
  private static final int REMEMBERED_BATCHES = 5;

  record Stored(int baseSequence, int lastOffsetDelta, long baseOffset, long maxTimestamp) {
    long nextOffset() {
      return baseOffset + lastOffsetDelta + 1;
    }
  }

  static Producer after(@Nullable Producer before, Batch batch, long nowMs) {
    List<Stored> recent =
        new ArrayList<>(KeyedWrite.isKeyed(batch.producerId()) ? 1 : REMEMBERED_BATCHES);
    if (before != null
        && before.epoch == batch.producerEpoch()
        && before.nextSequence == batch.baseSequence()) {
      int known = before.recent.size();
      recent.addAll(before.recent.subList(Math.max(0, known - REMEMBERED_BATCHES + 1), known));
    }
    recent.add(
        new Stored(
            batch.baseSequence(),
            batch.lastOffsetDelta(),
            batch.baseOffset(),
            batch.maxTimestamp()));

    return new Producer(batch.producerEpoch(), sequenceAfter(batch), nowMs, recent);
  }

  /** The stored batch that this one repeats, or null if it is the next. Any other is refused. */
  @Nullable Stored originalOf(Batch batch) {
    if (batch.producerEpoch() == epoch) {
      for (Stored stored : recent) {
        if (stored.baseSequence == batch.baseSequence()
            && stored.lastOffsetDelta == batch.lastOffsetDelta()) {
          return stored;
        }
      }
    }
    if (KeyedWrite.isKeyed(batch.producerId())) {
      throw new Refusal(ErrorCode.INVALID_REQUEST, KeyedWrite.REUSED);
    }
    if (batch.producerEpoch() < epoch) {
      throw new Refusal(
          ErrorCode.INVALID_PRODUCER_EPOCH,
          "Producer %d wrote with epoch %d, but has moved on to %d"
              .formatted(batch.producerId(), batch.producerEpoch(), epoch));
    }
    int expected = batch.producerEpoch() == epoch ? nextSequence : 0;
    if (batch.baseSequence() != expected) {
      throw new Refusal(
          ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER,
          "Producer %d sent sequence %d where %d was due"
              .formatted(batch.producerId(), batch.baseSequence(), expected));
    }
    return null;
  }

  /**
   * Whether this stored batch is a remembered one, or the one before them. That one says what is
   * due next if a truncation takes all the others.
   */
  boolean restsOn(Batch batch) {
    if (recent.isEmpty()) {
      return false;
    }
    Stored oldest = recent.get(0);
    return batch.baseOffset() >= oldest.baseOffset
        || (batch.producerEpoch() == epoch && sequenceAfter(batch) == oldest.baseSequence);
  }

  /** Sequence numbers wrap to 0 after the largest int. */
  private static int sequenceAfter(Batch batch) {
    return (batch.baseSequence() + batch.lastOffsetDelta() + 1) & Integer.MAX_VALUE;
  }

  Stored last() {
    return recent.get(recent.size() - 1);
  }
}
