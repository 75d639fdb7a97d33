package dev.millrace.log;

import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import io.vertx.core.Future;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a log holds, as its event loop knows it. The parts of {@link Log} share it. */
final class Contents {
  private static final Logger LOG = LoggerFactory.getLogger(Log.class);

  final LogFolder folder;
  final LogState state;

  /** Never empty. The last takes the appends, and has no file until the first of them. */
  final List<Segment> segments;

  long startOffset;
  EpochHistory epochs;
  FlushPoint flushed;
  long sizeBytes;
  long appendedBytes;

  /** The latest time that the owner has passed in. */
  long nowMs;

  /** Counts writes to segments, so that a flush can tell whether more came. */
  long writes;

  /** Counts truncations and swaps, so that a worker's findings can be told to be out of date. */
  int rewrites;

  /** Until this completes, the files of the offsets below {@link #swapEndOffset} are in flux. */
  Future<Void> swap = Future.succeededFuture();

  long swapEndOffset;

  Compacted compacted = Compacted.NOTHING;

  /** Whether the folder has never had a segment. */
  boolean virgin;

  /** Whether the folder may have entries that are not durable. */
  boolean newFiles = true;

  /** Whether segments have come or gone since the last snapshot. */
  boolean reshaped;

  OptionalLong firstMissingOffset = OptionalLong.empty();
  boolean closed;
  @Nullable Throwable failure;

  Contents(LogFolder folder, LogState state, List<Segment> segments, EpochHistory epochs) {
    this.folder = folder;
    this.state = state;
    this.segments = segments;
    this.epochs = epochs;
    startOffset = first().baseOffset;
    flushed = FlushPoint.startOf(startOffset);
    recount();
  }

  Segment first() {
    return segments.get(0);
  }

  Segment active() {
    return segments.get(segments.size() - 1);
  }

  long endOffset() {
    return active().endOffset;
  }

  /** The index of the segment that holds this offset, which must not be below the first's. */
  int indexOf(long offset) {
    return Search.countPassing(segments.size(), i -> segments.get(i).baseOffset <= offset) - 1;
  }

  /** The segments with any offset in this range. */
  List<SegmentInfo> between(long fromOffset, long upToOffset) {
    return segments.stream()
        .filter(s -> Math.max(s.baseOffset, fromOffset) < Math.min(s.endOffset, upToOffset))
        .map(Segment::info)
        .toList();
  }

  /** Seals the active segment, unless it is empty. */
  void roll() {
    if (endOffset() > active().baseOffset) {
      segments.add(Segment.empty(endOffset()));
      reshaped = true;
    }
  }

  /** Moves the start, and gives back the segments that lie wholly below it. */
  List<Segment> dropBelow(long offset) {
    startOffset = offset;
    epochs = epochs.from(offset);
    List<Segment> below = segments.subList(0, indexOf(offset));
    List<Segment> dropped = List.copyOf(below);
    below.clear();
    recount();
    return dropped;
  }

  /** Those whose records are gone, by deletion or compaction. */
  void forgetSpentAborts() {
    state.forgetAbortsBelow(Math.max(startOffset, compacted.offset()));
  }

  void recount() {
    sizeBytes = segments.stream().mapToLong(segment -> segment.size).sum();
  }

  Checkpoint checkpointAt(FlushPoint point) {
    // Only the active segment can be empty, and then the last append went to the one before.
    long before = segments.get(Math.max(0, segments.size() - 2)).lastAppendMs;
    return new Checkpoint(point, startOffset, Math.max(before, active().lastAppendMs));
  }

  /** For when it is no longer known what the disk holds. Only recovery can find that out. */
  void takeOffline(Throwable cause) {
    if (failure == null) {
      failure = cause;
      LOG.error("{} is offline until the node restarts: {}", folder.path(), cause.toString());
    }
  }

  Refusal closedRefusal() {
    return new Refusal(ErrorCode.NOT_LEADER_OR_FOLLOWER, "The partition is closed on this node");
  }
}
