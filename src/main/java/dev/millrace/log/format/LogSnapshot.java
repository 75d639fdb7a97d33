package dev.millrace.log.format;

import static dev.millrace.log.format.StateFiles.FRAME;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Everything that replaying the log up to a recovery point would yield.
 *
 * <pre>
 * count, then for each segment: base offset, end offset, size, max timestamp, first and last append
 * count, then for each leader epoch: epoch, start offset
 * the state machine's bytes, to the end
 * </pre>
 */
public record LogSnapshot(List<SegmentInfo> segments, LeaderEpochHistory epochs, ByteBuffer state) {
  private static final int SEGMENT_BYTES = 6 * Long.BYTES;
  private static final int EPOCH_BYTES = Integer.BYTES + Long.BYTES;

  public RecoveryPoint recoveryPoint() {
    return RecoveryPoint.endOf(segments.get(segments.size() - 1));
  }

  public int size() {
    return 2 * Integer.BYTES
        + segments.size() * SEGMENT_BYTES
        + epochs.entries().size() * EPOCH_BYTES
        + state.remaining();
  }

  /** A copy of the state machine's bytes. */
  public byte[] stateBytes() {
    byte[] bytes = new byte[state.remaining()];
    state.duplicate().get(bytes);
    return bytes;
  }

  public byte[] encode() {
    ByteBuffer out = FRAME.begin(size()).putInt(segments.size());
    for (SegmentInfo segment : segments) {
      out.putLong(segment.baseOffset()).putLong(segment.endOffset()).putLong(segment.size());
      out.putLong(segment.maxTimestamp());
      out.putLong(segment.firstAppendMs()).putLong(segment.lastAppendMs());
    }
    out.putInt(epochs.entries().size());
    for (LeaderEpochHistory.EpochEntry entry : epochs.entries()) {
      out.putInt(entry.epoch()).putLong(entry.startOffset());
    }
    return FRAME.seal(out.put(state.duplicate()));
  }

  static @Nullable LogSnapshot decode(byte[] bytes, int at, Path file) {
    LogSnapshot found = FRAME.read(bytes, at, file, LogSnapshot::read);
    return found != null && found.isPossible() ? found : null;
  }

  /** Whether the segments are those of a log: at least one, in order, and contiguous. */
  private boolean isPossible() {
    if (segments.isEmpty() || segments.get(0).baseOffset() < 0) {
      return false;
    }
    long expectedBase = segments.get(0).baseOffset();
    for (SegmentInfo segment : segments) {
      if (segment.baseOffset() != expectedBase
          || segment.endOffset() < segment.baseOffset()
          || segment.size() < 0) {
        return false;
      }
      expectedBase = segment.endOffset();
    }
    return true;
  }

  private static LogSnapshot read(ByteBuffer in) {
    List<SegmentInfo> segments = new ArrayList<>();
    for (int left = in.getInt(); left > 0; left--) {
      segments.add(
          new SegmentInfo(
              in.getLong(), in.getLong(), in.getLong(), in.getLong(), in.getLong(), in.getLong()));
    }
    List<LeaderEpochHistory.EpochEntry> entries = new ArrayList<>();
    for (int left = in.getInt(); left > 0; left--) {
      entries.add(new LeaderEpochHistory.EpochEntry(in.getInt(), in.getLong()));
    }
    return new LogSnapshot(segments, new LeaderEpochHistory(List.copyOf(entries)), in.slice());
  }

  public static @Nullable LogSnapshot later(
      @Nullable LogSnapshot first, @Nullable LogSnapshot second) {
    if (first == null || second == null) {
      return first == null ? second : first;
    }
    return first.recoveryPoint().max(second.recoveryPoint()).equals(first.recoveryPoint())
        ? first
        : second;
  }
}
