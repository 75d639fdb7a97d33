package dev.millrace.partition;

/** The round that one verticle makes of its open partitions, once a second. */
final class Upkeep {
  static final long PERIOD_MS = 1000;

  /**
   * A producer takes up to 400 bytes in each partition; together they get an eighth of the heap.
   */
  private static final long MAX_PRODUCERS_A_NODE = Runtime.getRuntime().maxMemory() / 8 / 400;

  private final Partitions partitions;
  private final Surroundings around;
  private final Compactions compactions;
  private final long producerLifetimeMs;
  private final long maxProducers;

  Upkeep(Partitions partitions, Surroundings around, int verticles, long producerLifetimeMs) {
    this.partitions = partitions;
    this.around = around;
    this.producerLifetimeMs = producerLifetimeMs;
    compactions = new Compactions(around, verticles);
    maxProducers = MAX_PRODUCERS_A_NODE / verticles;
  }

  void run() {
    long nowMs = around.loop().nowMs();
    long[] keys = {0};
    long[] producers = {0};
    partitions.forEachOpen(
        partition -> {
          partition.upkeep(nowMs, producerLifetimeMs);
          compactions.review(partition);
          keys[0] += partition.producers().keyCount();
          producers[0] += partition.producers().clientCount();
        });
    compactions.endReview();
    around.recountKeys(keys[0]);
    forgetSurplusProducers(producers[0], nowMs);
    around.meters().forgetDeleted(around.view());
  }

  /** Those silent longest go first, in whichever partition they are. */
  private void forgetSurplusProducers(long producerCount, long nowMs) {
    long left = producerCount;
    for (long lifetimeMs = producerLifetimeMs / 2;
        left > maxProducers && lifetimeMs > 0;
        lifetimeMs /= 2) {
      left = expireProducers(nowMs, lifetimeMs);
    }
  }

  /** Gives how many are left. */
  private long expireProducers(long nowMs, long lifetimeMs) {
    long[] left = {0};
    partitions.forEachOpen(
        partition -> {
          partition.producers().expire(nowMs, lifetimeMs);
          left[0] += partition.producers().clientCount();
        });
    return left[0];
  }
}
