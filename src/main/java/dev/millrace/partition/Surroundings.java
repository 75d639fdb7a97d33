package dev.millrace.partition;

import dev.millrace.bus.Loop;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the partitions of one verticle share. */
final class Surroundings {
  private static final Logger LOG = LoggerFactory.getLogger(Partition.class);

  /**
   * An idempotency key takes about 200 bytes for its two minutes; keys get a sixteenth of the heap.
   */
  private static final long MAX_KEYS_A_NODE = Runtime.getRuntime().maxMemory() / 16 / 200;

  private final Loop loop;
  private final DiskReserve reserve;
  private final PartitionMeters meters;
  private final Flusher flusher;
  private final long maxKeys;
  private List<Partition> staged = new ArrayList<>();
  private long keys;

  Surroundings(Loop loop, DiskReserve reserve, PartitionMeters meters, int verticles) {
    this.loop = loop;
    this.reserve = reserve;
    this.meters = meters;
    flusher = new Flusher(loop);
    maxKeys = MAX_KEYS_A_NODE / verticles;
  }

  Loop loop() {
    return loop;
  }

  DiskReserve reserve() {
    return reserve;
  }

  PartitionMeters meters() {
    return meters;
  }

  Flusher flusher() {
    return flusher;
  }

  void storeAtEndOfTurn(Partition partition) {
    if (staged.isEmpty()) {
      loop.endOfTurn(this::storeStaged);
    }
    staged.add(partition);
  }

  /** Forgetting a key early would break its promise, so past the bound new ones must wait. */
  boolean admitKey() {
    return ++keys <= maxKeys;
  }

  void recountKeys(long count) {
    keys = count;
  }

  void warn(String what, Throwable cause) {
    LOG.warn("{}: {}", what, cause.toString());
  }

  private void storeStaged() {
    List<Partition> storing = staged;
    staged = new ArrayList<>();
    storing.forEach(Partition::store);
  }
}
