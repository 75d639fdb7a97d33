package dev.millrace.partition.api;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;

/**
 * A batch written under an idempotency key. It borrows the batch header's producer fields, so the
 * log's own deduplication, which survives restarts, serves keys too.
 *
 * @param epoch the batch's producer epoch
 * @param sequence its base sequence. The two hold the request's fingerprint, and how many
 *     partitions the topic had: a retry must partition its records as the first attempt did
 */
public record IdempotencyKeyWrite(short epoch, int sequence) {
  public static final long LIFETIME_MS = 120_000;

  private static final long ID_RANGE = 0x6000_0000_0000_0000L;
  private static final long ID_HASH_MASK = 0x0fff_ffff_ffff_ffffL;

  /** The producer id for a key's hash, from a range that no producer is given. */
  public static long producerId(long hash) {
    return ID_RANGE | (hash & ID_HASH_MASK);
  }

  public static boolean isKeyProducerId(long producerId) {
    return (producerId & ~ID_HASH_MASK) == ID_RANGE;
  }

  public static BrokerException reusedError() {
    return new BrokerException(
        ErrorCode.INVALID_REQUEST, "The idempotency key was already used for other records");
  }
}
