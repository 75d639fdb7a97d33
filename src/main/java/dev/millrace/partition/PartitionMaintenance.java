package dev.millrace.partition;

import dev.millrace.partition.leader.IdempotencyKeyQuota;
import dev.millrace.partition.replica.ReplicaContext;

/**
 * One verticle's periodic work on its open partitions: retention, ISR checks, compaction and
 * producer expiry.
 */
final class PartitionMaintenance {
  static final long PERIOD_MS = 1000;

  /**
   * A producer takes up to 400 bytes in each partition; together they get an eighth of the heap.
   */
  private static final long MAX_PRODUCERS_PER_NODE = Runtime.getRuntime().maxMemory() / 8 / 400;

  private final ReplicaManager replicas;
  private final ReplicaContext context;
  private final IdempotencyKeyQuota keyQuota;
  private final CompactionScheduler compactions;
  private final long producerLifetimeMs;
  private final long maxProducers;

  PartitionMaintenance(
      ReplicaManager replicas,
      ReplicaContext context,
      IdempotencyKeyQuota keyQuota,
      int verticles,
      long producerLifetimeMs) {
    this.replicas = replicas;
    this.context = context;
    this.keyQuota = keyQuota;
    this.producerLifetimeMs = producerLifetimeMs;
    compactions = new CompactionScheduler(context, verticles);
    maxProducers = MAX_PRODUCERS_PER_NODE / verticles;
  }

  void run() {
    long nowMs = context.loop().nowMs();
    long[] keys = {0};
    long[] producers = {0};
    replicas.forEachOpen(
        partition -> {
          partition.maintain(nowMs, producerLifetimeMs);
          compactions.check(partition);
          keys[0] += partition.replica().producers().idempotencyKeyCount();
          producers[0] += partition.replica().producers().producerCount();
        });
    compactions.endRound();
    keyQuota.setCount(keys[0]);
    evictExcessProducers(producers[0], nowMs);
    context.meters().removeDeletedTopics(context.view());
  }

  /** Evicts the producers that have been idle longest, in whichever partition they are. */
  private void evictExcessProducers(long producerCount, long nowMs) {
    long left = producerCount;
    for (long lifetimeMs = producerLifetimeMs / 2;
        left > maxProducers && lifetimeMs > 0;
        lifetimeMs /= 2) {
      left = expireProducers(nowMs, lifetimeMs);
    }
  }

  /** Returns how many producers are left. */
  private long expireProducers(long nowMs, long lifetimeMs) {
    long[] left = {0};
    replicas.forEachOpen(
        partition -> {
          partition.replica().producers().expire(nowMs, lifetimeMs);
          left[0] += partition.replica().producers().producerCount();
        });
    return left[0];
  }
}
