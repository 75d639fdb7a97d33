package dev.millrace.partition;

import dev.millrace.log.Aborts;
import dev.millrace.record.Aborted;
import dev.millrace.record.Batch;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * What a partition keeps of the transactions that have ended in it.
 *
 * <pre>
 * offset after the last marker (8)
 * count (4), then for each whose marker may not be committed: first offset (8), marker's offset (8)
 * forgotten below (8), longest forgotten (8)
 * count (4), then for each known abort: producer id (8), first offset (8), marker's offset (8)
 * </pre>
 */
final class Endings {
  private static final int MAX_UNCOMMITTED = 1024;

  private record Ending(long firstOffset, long markerOffset) {}

  /** A new leader may lack such a marker, so its records are held back. Both offsets ascend. */
  private final Deque<Ending> uncommitted = new ArrayDeque<>(1);

  private Aborts aborts = Aborts.NONE;
  private long afterLastMarker;

  void add(Batch marker, boolean commits, Transacting before) {
    afterLastMarker = marker.nextOffset();
    if (!before.isOpen()) {
      return;
    }
    long first = before.openedAt();
    if (!commits) {
      aborts = aborts.with(new Aborted(marker.producerId(), first, marker.baseOffset()));
    }
    while (!uncommitted.isEmpty() && uncommitted.getLast().firstOffset >= first) {
      uncommitted.removeLast();
    }
    if (uncommitted.size() >= MAX_UNCOMMITTED) {
      joinPairs();
    }
    uncommitted.add(new Ending(first, marker.baseOffset()));
  }

  void onCommitted(long highWatermark) {
    while (!uncommitted.isEmpty() && uncommitted.getFirst().markerOffset < highWatermark) {
      uncommitted.removeFirst();
    }
  }

  long firstHeldBack() {
    return uncommitted.isEmpty() ? Long.MAX_VALUE : uncommitted.getFirst().firstOffset;
  }

  long afterLastMarker() {
    return afterLastMarker;
  }

  Aborts aborts() {
    return aborts;
  }

  void forgetAbortsBelow(long markerOffset) {
    // Even storing the same reference makes work for the collector, each second in each partition.
    if (!aborts.equals(Aborts.NONE)) {
      aborts = aborts.from(markerOffset);
    }
  }

  void write(ByteBuf out) {
    out.writeLong(afterLastMarker).writeInt(uncommitted.size());
    uncommitted.forEach(each -> out.writeLong(each.firstOffset).writeLong(each.markerOffset));
    out.writeLong(aborts.forgottenBelow()).writeLong(aborts.longestForgotten());
    out.writeInt(aborts.known().size());
    for (Aborted each : aborts.known()) {
      out.writeLong(each.producerId()).writeLong(each.firstOffset()).writeLong(each.markerOffset());
    }
  }

  static Endings read(ByteBuffer in) {
    var endings = new Endings();
    endings.afterLastMarker = in.getLong();
    for (int left = in.getInt(); left > 0; left--) {
      endings.uncommitted.add(new Ending(in.getLong(), in.getLong()));
    }
    long forgottenBelow = in.getLong();
    long longestForgotten = in.getLong();
    List<Aborted> known = new ArrayList<>();
    for (int left = in.getInt(); left > 0; left--) {
      known.add(new Aborted(in.getLong(), in.getLong(), in.getLong()));
    }
    endings.aborts = new Aborts(known, forgottenBelow, longestForgotten);
    return endings;
  }

  /** For a long replay, where nothing counts as committed. It only holds records back longer. */
  private void joinPairs() {
    for (int left = uncommitted.size() / 2; left > 0; left--) {
      long first = uncommitted.removeFirst().firstOffset;
      uncommitted.add(new Ending(first, uncommitted.removeFirst().markerOffset));
    }
  }
}
