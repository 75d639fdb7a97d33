package dev.millrace.log;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that reading the log up to a flushed point would tell.
 *
 * <pre>
 * count, then for each segment: base offset, end offset, size, max timestamp, first and last append
 * count, then for each leader epoch: epoch, start offset
 * the owner's state, to the end
 * </pre>
 */
record Snapshot(List<SegmentInfo> segments, EpochHistory epochs, ByteBuffer state) {
  private static final int SEGMENT_BYTES = 6 * Long.BYTES;
  private static final int RUN_BYTES = Integer.BYTES + Long.BYTES;

  FlushPoint point() {
    return FlushPoint.endOf(segments.get(segments.size() - 1));
  }

  int size() {
    return 2 * Integer.BYTES
        + segments.size() * SEGMENT_BYTES
        + epochs.runs().size() * RUN_BYTES
        + state.remaining();
  }

  void restore(LogState target) {
    byte[] bytes = new byte[state.remaining()];
    state.duplicate().get(bytes);
    target.restore(bytes);
  }

  byte[] encode() {
    ByteBuffer out = Frame.begin(size()).putInt(segments.size());
    for (SegmentInfo segment : segments) {
      out.putLong(segment.baseOffset()).putLong(segment.endOffset()).putLong(segment.size());
      out.putLong(segment.maxTimestamp());
      out.putLong(segment.firstAppendMs()).putLong(segment.lastAppendMs());
    }
    out.putInt(epochs.runs().size());
    for (EpochHistory.Run run : epochs.runs()) {
      out.putInt(run.epoch()).putLong(run.startOffset());
    }
    return Frame.seal(out.put(state.duplicate()));
  }

  static @Nullable Snapshot decode(byte[] bytes, int at, Path file) {
    Snapshot found = Frame.read(bytes, at, file, Snapshot::read);
    return found != null && found.isPossible() ? found : null;
  }

  private boolean isPossible() {
    long reached = 0;
    for (SegmentInfo segment : segments) {
      if (segment.baseOffset() < reached
          || segment.endOffset() < segment.baseOffset()
          || segment.size() < 0) {
        return false;
      }
      reached = segment.endOffset();
    }
    return !segments.isEmpty();
  }

  private static Snapshot read(ByteBuffer in) {
    List<SegmentInfo> segments = new ArrayList<>();
    for (int left = in.getInt(); left > 0; left--) {
      segments.add(
          new SegmentInfo(
              in.getLong(), in.getLong(), in.getLong(), in.getLong(), in.getLong(), in.getLong()));
    }
    List<EpochHistory.Run> runs = new ArrayList<>();
    for (int left = in.getInt(); left > 0; left--) {
      runs.add(new EpochHistory.Run(in.getInt(), in.getLong()));
    }
    return new Snapshot(segments, new EpochHistory(List.copyOf(runs)), in.slice());
  }

  static @Nullable Snapshot later(@Nullable Snapshot first, @Nullable Snapshot second) {
    if (first == null || second == null) {
      return first == null ? second : first;
    }
    return first.point().orLater(second.point()).equals(first.point()) ? first : second;
  }
}
