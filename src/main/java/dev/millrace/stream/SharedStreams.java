package dev.millrace.stream;

import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;

/** What the subscriptions on all of a node's loops have in common. */
public final class SharedStreams {
  private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();
  private static final int HISTORY_STEPS_AT_ONCE = 4;
  private static final int SNAPSHOT_SCANS_AT_ONCE = 2;

  record Shown(Edition edition, View view) {}

  final Turns historyTurns = new Turns(HISTORY_STEPS_AT_ONCE);
  final Turns snapshotTurns = new Turns(SNAPSHOT_SCANS_AT_ONCE);

  /** How many more offsets the snapshots that wait to be read may hold, at eight bytes each. */
  final AtomicLong snapshotKeysLeft = new AtomicLong(HEAP_BYTES / 16 / Long.BYTES);

  /** Ordinary stretches have a budget of their own, so that a replay does not churn a large one. */
  final RangeCache<Edition, Stretch> smallStretches =
      new RangeCache<>(Math.min(HEAP_BYTES / 16, 32 << 20));

  final RangeCache<Edition, Stretch> largeStretches =
      new RangeCache<>(Math.min(HEAP_BYTES / 8, 256 << 20));

  final RangeCache<Shown, Rendering> renderings =
      new RangeCache<>(Math.min(HEAP_BYTES / 16, 32 << 20));

  private final List<Tails> tails = new CopyOnWriteArrayList<>();

  void add(Tails ofOneLoop) {
    tails.add(ofOneLoop);
  }

  /** The loop that reads the topic's tail for the whole node. */
  Tails homeOf(UUID topicId) {
    return tails.get(Math.floorMod(topicId.hashCode(), tails.size()));
  }

  void dropUnusedFor(long ms) {
    smallStretches.dropUnusedFor(ms);
    largeStretches.dropUnusedFor(ms);
    renderings.dropUnusedFor(ms);
  }
}
