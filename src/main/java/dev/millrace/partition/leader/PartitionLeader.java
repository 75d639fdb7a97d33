package dev.millrace.partition.leader;

import dev.millrace.log.Log;
import dev.millrace.log.compaction.CompactionLimits;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.settings.TopicSettings;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.api.PartitionRequest.Append;
import dev.millrace.partition.api.PartitionRequest.AppendResult;
import dev.millrace.partition.api.PartitionRequest.DeleteRecords;
import dev.millrace.partition.api.PartitionRequest.WriteTxnMarker;
import dev.millrace.partition.api.ReadableRange;
import dev.millrace.partition.api.ReplicaFetchRequest.FollowerPosition;
import dev.millrace.partition.producer.AppendBuffer;
import dev.millrace.partition.producer.PendingWrite;
import dev.millrace.partition.replica.Replica;
import dev.millrace.partition.replica.ReplicaContext;
import dev.millrace.partition.replica.ReplicaInvariants;
import dev.millrace.partition.replica.ReplicaReader;
import dev.millrace.record.Batch;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A partition's leader for one leader epoch. A write is buffered, and appended at the end of the
 * loop turn. It is then sent to the followers while it is being flushed, so that all replicas flush
 * at once. When it is durable on the whole ISR the high watermark advances, which acknowledges the
 * write and wakes readers.
 */
public final class PartitionLeader {
  private static final Logger LOG = LoggerFactory.getLogger(PartitionLeader.class);

  /** A waiting reader or follower. */
  public interface Listener {
    /** The log has grown, or its start has moved. */
    default void onLogChanged() {}

    /** {@code bytes} is the size of the writes that this leader has just committed. */
    default void onHighWatermarkAdvanced(long bytes) {}

    /** At most {@code bytes} have become stable. */
    default void onLastStableOffsetAdvanced(long bytes) {}

    /** Once a second, in a partition with followers. */
    default void onTick() {}

    /** This node has stopped leading in this epoch. */
    void onClosed();
  }

  private record PendingDeletion(long startOffset, Promise<Long> replicated) {}

  private final Replica replica;
  private final Log log;
  private final ReplicaContext context;
  private final AppendScheduler appendScheduler;
  private final Runnable writeBufferedTask = this::writeBuffered;
  private final int epoch;
  private final long epochStartOffset;
  private final IsrTracker isrTracker;
  private final WriteAdmission admission;
  private final Set<Listener> listeners = new LinkedHashSet<>();
  private final DelayedWrites delayedWrites;
  private final RecordsEndFinder recordsEnd;

  private final List<PendingDeletion> deletions = new ArrayList<>(0);
  private @Nullable AppendBuffer appendBuffer;
  private int minIsr;
  private long segmentBytes;

  /** The bytes committed since the last stable offset was at the high watermark. */
  private long unstableBytes;

  /** The high watermark that clients may have seen in this epoch. */
  private long exposedHighWatermark;

  private long appendedBytes;
  private boolean isHandingOver;
  private boolean closed;

  public PartitionLeader(
      Replica replica,
      ReplicaContext context,
      AppendScheduler appendScheduler,
      IdempotencyKeyQuota keyQuota) {
    this.replica = replica;
    this.appendScheduler = appendScheduler;
    this.context = context;
    log = replica.log();
    recordsEnd = new RecordsEndFinder(replica, context.loop().diskWorkers());
    admission = new WriteAdmission(replica, context.reserve(), keyQuota);
    delayedWrites = new DelayedWrites(replica);
    epoch = replica.partitionState().leaderEpoch();
    epochStartOffset = log.endOffset();
    isrTracker =
        new IsrTracker(
            context.node(),
            replica.partitionState(),
            epochStartOffset,
            context.loop().monotonicMs());
  }

  public Future<ReadableRange> readableRange() {
    requireHighWatermarkInEpoch();
    return recordsEnd.find();
  }

  public Replica replica() {
    return replica;
  }

  public int epoch() {
    return epoch;
  }

  /**
   * Throws until the high watermark has reached this epoch's start. Before that it may be below one
   * that the previous leader has exposed, and the end of the partition would seem to move back.
   */
  public void requireHighWatermarkInEpoch() {
    if (replica.bounds().highWatermark() < epochStartOffset) {
      throw new BrokerException(
          ErrorCode.OFFSET_NOT_AVAILABLE,
          "The new leader of " + replica + " does not know yet how far it is committed");
    }
  }

  public void configure(TopicSettings settings, PartitionState partitionState) {
    minIsr = settings.effectiveMinIsr(partitionState.replicationFactor());
    segmentBytes = settings.logSettings().segmentBytes();
    isrTracker.onPartitionState(partitionState, context.loop().monotonicMs());
    skipLostOffsets();
    maybeAdvanceHighWatermark();
  }

  /** Takes ownership of the batch, unless it throws. */
  public Future<AppendResult> append(Append request) {
    long nowMs = context.loop().nowMs();
    BrokerException error = admission.check(request, minIsr);
    if (error != null) {
      writeBuffered();
      replica.producers().awaitRetryOf(Batch.of(request.batch()), nowMs);
      throw error;
    }
    return appendBufferFor(request.batch().readableBytes()).add(request, nowMs);
  }

  /** A marker may use the disk's reserve, since readers wait for it. */
  public Future<Void> appendMarker(WriteTxnMarker request) {
    BrokerException error = admission.checkMinIsr(minIsr);
    if (error != null) {
      throw error;
    }
    return appendBufferFor(Batch.HEADER_BYTES).add(request, context.loop().nowMs()).mapEmpty();
  }

  /** Completes with the new log start offset, once the whole ISR has reached it. */
  public Future<Long> deleteRecords(DeleteRecords request) {
    TopicSettings settings = replica.topic().settings();
    if (settings.compacts() && !settings.deletes()) {
      throw new BrokerException(
          ErrorCode.POLICY_VIOLATION,
          "Records of " + replica + " cannot be deleted unless its cleanup.policy includes delete");
    }
    requireHighWatermarkInEpoch();
    long highWatermark = replica.bounds().highWatermark();
    long offset = Objects.requireNonNullElse(request.beforeOffset(), highWatermark);
    if (offset < 0 || offset > highWatermark) {
      throw ReplicaReader.outOfRange(replica, offset);
    }
    return log.deleteBefore(offset)
        .compose(
            unused -> {
              replica.requireLeaderEpoch(epoch);
              var deletion = new PendingDeletion(log.startOffset(), Promise.promise());
              deletions.add(deletion);
              notifyLogChanged();
              maybeAdvanceHighWatermark();
              return deletion.replicated().future();
            });
  }

  /** The follower's log has been checked to be a prefix of this one. */
  void onFetch(int node, UUID incarnation, FollowerPosition position) {
    isrTracker.onFetch(node, incarnation, position, log.endOffset(), context.loop().monotonicMs());
    maybeAdvanceHighWatermark();
    if (!replica.partitionState().isr().contains(node) && !isrTracker.hasPendingIsr()) {
      maybeShrinkOrExpandIsr();
    }
  }

  boolean hasAllCommitted(long durableOffset) {
    return isrTracker.hasAllCommitted(durableOffset, replica.bounds());
  }

  /** Call once a second. */
  public void maintain() {
    skipLostOffsets();
    if (hasFollowers()) {
      long nowMs = context.loop().monotonicMs();
      maybeShrinkOrExpandIsr();
      if (isrTracker.isLeaderStalled(replica.durableEndOffset(), minIsr, nowMs)) {
        handOver();
      }
      delayedWrites.expire(nowMs);
      List.copyOf(listeners).forEach(Listener::onTick);
    }
  }

  public CompactionLimits compactionLimits() {
    return new CompactionLimits(replica.bounds().lastStableOffset(), minCompactedOffset());
  }

  /** The size of all that producers have written in this epoch. */
  long appendedBytes() {
    return appendedBytes;
  }

  boolean hasMinIsr() {
    return replica.partitionState().isr().size() >= minIsr;
  }

  long minCompactedOffset() {
    return isrTracker.minCompactedOffset(log.compactedOffset());
  }

  public void addListener(Listener listener) {
    listeners.add(listener);
  }

  public void removeListener(Listener listener) {
    listeners.remove(listener);
  }

  /** Fails all that waits. A write that is in the log may still be committed by the next leader. */
  public void close(BrokerException reason) {
    closed = true;
    if (appendBuffer != null) {
      appendBuffer.discard(reason);
      appendBuffer = null;
    }
    delayedWrites.failAll(reason);
    deletions.forEach(deletion -> deletion.replicated().tryFail(reason));
    List.copyOf(listeners).forEach(Listener::onClosed);
  }

  /**
   * Advances the high watermark as far as it can go, and completes the writes and reads that waited
   * for it.
   */
  public void maybeAdvanceHighWatermark() {
    if (closed) {
      return;
    }
    long durableEnd = replica.durableEndOffset();
    delayedWrites.acknowledgeDurable(durableEnd);
    OffsetBounds before = replica.bounds();
    // Checked first, since advancing would hide a decrease of the high watermark.
    if (!replica.enforce(
        ReplicaInvariants.checkLeaderHighWatermark(exposedHighWatermark, before.highWatermark()))) {
      return;
    }
    boolean advanced =
        replica.advanceHighWatermark(isrTracker.committableOffset(durableEnd, minIsr));
    OffsetBounds bounds = replica.bounds();
    if (!replica.checkOffsets(bounds)) {
      return;
    }
    exposedHighWatermark = bounds.highWatermark();
    long bytes = delayedWrites.acknowledgeCommitted(bounds.highWatermark());
    long stableBytes = unstableBytes + bytes;
    unstableBytes = bounds.unstableOffsets() > 0 ? stableBytes : 0;
    if (advanced && !listeners.isEmpty()) {
      for (Listener listener : List.copyOf(listeners)) {
        listener.onHighWatermarkAdvanced(bytes);
        if (bounds.lastStableOffset() > before.lastStableOffset()) {
          listener.onLastStableOffsetAdvanced(stableBytes);
        }
      }
    }
    completeDeletions();
  }

  /** Appends the buffered batches to the log. */
  private void writeBuffered() {
    AppendBuffer buffer = appendBuffer;
    if (buffer == null) {
      return;
    }
    appendBuffer = null;
    long nowMs = context.loop().nowMs();
    long endBefore = log.endOffset();
    List<PendingWrite> writes;
    try {
      writes = buffer.write(nowMs);
    } catch (IOException e) {
      context.reserve().onWriteFailed(replica.toString(), e);
      buffer.failForRetry(replica.storageError("could not be written to", e), nowMs);
      return;
    }
    appendedBytes += buffer.bytes();
    delayedWrites.addAll(writes, hasFollowers());
    if (hasFollowers()) {
      isrTracker.onAppend(endBefore, context.loop().monotonicMs());
      notifyLogChanged();
    }
    context
        .meters()
        .recordStored(replica.id().topicId(), log.endOffset() - endBefore, buffer.bytes());
    replica.flushSoon();
    maybeAdvanceHighWatermark();
  }

  private void completeDeletions() {
    if (!deletions.isEmpty()) {
      long start = isrTracker.minLogStartOffset(log.startOffset());
      deletions.removeIf(
          each -> each.startOffset() <= start && each.replicated().tryComplete(start));
    }
  }

  private boolean hasFollowers() {
    return replica.partitionState().replicas().size() > 1;
  }

  /** Returns whether the log has reached the offset where new records may go. */
  private boolean skipLostOffsets() {
    if (log.endOffset() < replica.partitionState().resumeOffset()
        && OffsetSkipper.skip(replica, context)) {
      notifyLogChanged();
      maybeAdvanceHighWatermark();
    }
    return log.endOffset() >= replica.partitionState().resumeOffset();
  }

  private AppendBuffer appendBufferFor(int bytes) {
    if (appendBuffer == null && !skipLostOffsets()) {
      throw new BrokerException(
          ErrorCode.KAFKA_STORAGE_ERROR, replica + " could not be written to");
    }
    if (appendBuffer != null && appendBuffer.bytes() + bytes > segmentBytes) {
      writeBuffered();
    }
    if (appendBuffer == null) {
      boolean logAppendTime = replica.topic().settings().batchRules().logAppendTime();
      appendBuffer =
          new AppendBuffer(
              log, replica.producers(), epoch, logAppendTime, context.loop().monotonicMs());
      appendScheduler.schedule(writeBufferedTask);
    }
    return appendBuffer;
  }

  private void maybeShrinkOrExpandIsr() {
    Metadata metadata = context.view().current();
    List<Integer> isr =
        isrTracker.proposeIsr(
            metadata, replica.bounds(), log.endOffset(), context.loop().monotonicMs());
    if (isr != null) {
      context
          .alterPartition()
          .proposeIsr(
              replica.id(), replica.partitionState(), isr, isrTracker::proposedIncarnationOf);
    }
  }

  private void handOver() {
    if (!isHandingOver) {
      isHandingOver = true;
      LOG.warn("{} is handed to a follower, because this node's disk has stalled", replica);
    }
    context.alterPartition().leaveIsr(replica.id(), replica.partitionState());
  }

  private void notifyLogChanged() {
    if (!listeners.isEmpty()) {
      List.copyOf(listeners).forEach(Listener::onLogChanged);
    }
  }
}
