package dev.millrace.log.state;

import dev.millrace.log.Log;
import dev.millrace.log.format.Checkpoint;
import dev.millrace.log.format.CompactionCheckpoint;
import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.format.RecoveryPoint;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.log.segment.Segment;
import dev.millrace.log.util.BinarySearch;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a log holds, as its event loop knows it. The parts of {@link Log} share it. */
public final class LocalLog {
  private static final Logger LOG = LoggerFactory.getLogger(Log.class);

  public final LogFolder folder;
  public final LogStateMachine state;

  /** Never empty. The last takes the appends, and has no file until the first of them. */
  public final List<Segment> segments;

  public long startOffset;
  public LeaderEpochHistory epochs;
  public RecoveryPoint flushed;
  public long sizeBytes;
  public long appendedBytes;

  /** The latest time that the owner has passed in. */
  public long nowMs;

  /** Counts writes to segments, so that a flush can tell whether more came. */
  public long writes;

  /** Counts truncations and swaps, so that a worker's findings can be told to be out of date. */
  public int rewrites;

  /** Until this completes, the files of the offsets below {@link #swapEndOffset} are in flux. */
  public Future<Void> swap = Future.succeededFuture();

  public long swapEndOffset;

  public CompactionCheckpoint compacted = CompactionCheckpoint.NONE;

  /** Whether the folder has never had a segment. */
  public boolean virgin;

  /** Whether the folder may have entries that are not durable. */
  public boolean newFiles = true;

  /** Whether segments have come or gone since the last snapshot. */
  public boolean reshaped;

  public OptionalLong firstMissingOffset = OptionalLong.empty();
  public boolean closed;
  public @Nullable Throwable failure;

  public LocalLog(
      LogFolder folder, LogStateMachine state, List<Segment> segments, LeaderEpochHistory epochs) {
    this.folder = folder;
    this.state = state;
    this.segments = segments;
    this.epochs = epochs;
    startOffset = first().baseOffset;
    flushed = RecoveryPoint.startOf(startOffset);
    recount();
  }

  public Segment first() {
    return segments.get(0);
  }

  public Segment active() {
    return segments.get(segments.size() - 1);
  }

  public long endOffset() {
    return active().endOffset;
  }

  /** The index of the segment that holds this offset, which must not be below the first's. */
  public int indexOf(long offset) {
    return BinarySearch.countPassing(segments.size(), i -> segments.get(i).baseOffset <= offset)
        - 1;
  }

  /** The segments with any offset in this range. */
  public List<SegmentInfo> between(long fromOffset, long upToOffset) {
    return segments.stream()
        .filter(s -> Math.max(s.baseOffset, fromOffset) < Math.min(s.endOffset, upToOffset))
        .map(Segment::info)
        .toList();
  }

  /** Seals the active segment, unless it is empty. */
  public void roll() {
    if (endOffset() > active().baseOffset) {
      segments.add(Segment.empty(endOffset()));
      reshaped = true;
    }
  }

  /** Moves the start, and gives back the segments that lie wholly below it. */
  public List<Segment> dropBelow(long offset) {
    startOffset = offset;
    epochs = epochs.from(offset);
    List<Segment> below = segments.subList(0, indexOf(offset));
    List<Segment> dropped = List.copyOf(below);
    below.clear();
    recount();
    return dropped;
  }

  /** Those whose records are gone, by deletion or compaction. */
  public void forgetSpentAborts() {
    state.evictAbortsBelow(Math.max(startOffset, compacted.offset()));
  }

  public void recount() {
    sizeBytes = segments.stream().mapToLong(segment -> segment.size).sum();
  }

  public Checkpoint checkpointAt(RecoveryPoint point) {
    // Only the active segment can be empty, and then the last append went to the one before.
    long before = segments.get(Math.max(0, segments.size() - 2)).lastAppendMs;
    return new Checkpoint(point, startOffset, Math.max(before, active().lastAppendMs));
  }

  /** For when it is no longer known what the disk holds. Only recovery can find that out. */
  public void takeOffline(Throwable cause) {
    if (failure == null) {
      failure = cause;
      LOG.error("{} is offline until the node restarts: {}", folder.path(), cause.toString());
    }
  }

  public BrokerException closedRefusal() {
    return new BrokerException(
        ErrorCode.NOT_LEADER_OR_FOLLOWER, "The partition is closed on this node");
  }
}
