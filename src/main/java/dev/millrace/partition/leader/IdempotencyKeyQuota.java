package dev.millrace.partition.leader;

/**
 * Bounds the idempotency keys in one verticle's partitions. Evicting a key early would let a retry
 * write duplicates, so past the bound new keys are rejected instead.
 */
public final class IdempotencyKeyQuota {
  /** A key takes about 200 bytes for its two minutes, and keys get a sixteenth of the heap. */
  private static final long MAX_KEYS_PER_NODE = Runtime.getRuntime().maxMemory() / 16 / 200;

  private final long maxKeys;
  private long keys;

  public IdempotencyKeyQuota(int verticles) {
    maxKeys = MAX_KEYS_PER_NODE / verticles;
  }

  /** Corrects the count, which {@link #tryAcquire} only ever raises. */
  public void setCount(long count) {
    keys = count;
  }

  boolean tryAcquire() {
    return ++keys <= maxKeys;
  }
}
