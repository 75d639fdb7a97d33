package dev.millrace.broker.produce;

import dev.millrace.partition.api.IdempotencyKeyWrite;
import java.util.OptionalInt;

/**
 * A request's hash, of which its batches' headers keep 45 bits. That is all the room there is in
 * fields that consumers ignore. {@link RepeatVerifier} compares the records themselves.
 *
 * <pre>
 * producer epoch: bits 0 to 14 of the hash
 * base sequence:  format 1, from release 0.1.0: the topic's partition count
 *                 format 2: bit 30 set, and below it that count plus bits 15 to 44 of the hash
 * </pre>
 *
 * The count needs no bits of its own: taking away another request's hash leaves none that the topic
 * can have had.
 */
record RequestFingerprint(long hash) {
  private static final int FORMAT_2 = 1 << 30;
  private static final int SUM_MASK = FORMAT_2 - 1;
  private static final int EPOCH_BITS = 15;

  IdempotencyKeyWrite toWrite(int partitionCount) {
    return new IdempotencyKeyWrite(epoch(), FORMAT_2 | ((upperBits() + partitionCount) & SUM_MASK));
  }

  /** The partition count that the write was placed by, or none if it is another request's. */
  OptionalInt partitionCountOf(IdempotencyKeyWrite write, int currentCount) {
    int sequence = write.sequence();
    int count = (sequence & FORMAT_2) == 0 ? sequence : (sequence - upperBits()) & SUM_MASK;
    return write.epoch() == epoch() && count >= 1 && count <= currentCount
        ? OptionalInt.of(count)
        : OptionalInt.empty();
  }

  private short epoch() {
    return (short) (hash & Short.MAX_VALUE);
  }

  private int upperBits() {
    return (int) (hash >>> EPOCH_BITS) & SUM_MASK;
  }
}
