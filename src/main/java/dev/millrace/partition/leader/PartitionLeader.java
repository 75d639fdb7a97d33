package dev.millrace.partition.leader;

import dev.millrace.log.Log;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.settings.TopicSettings;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.api.PartitionRequest.Append;
import dev.millrace.partition.api.PartitionRequest.AppendResult;
import dev.millrace.partition.api.PartitionRequest.WriteTxnMarker;
import dev.millrace.partition.api.ReplicaFetchRequest;
import dev.millrace.partition.producer.AppendBuffer;
import dev.millrace.partition.producer.PendingWrite;
import dev.millrace.partition.replica.Replica;
import dev.millrace.partition.replica.ReplicaContext;
import dev.millrace.record.Batch;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A partition's leader for one leader epoch. A write is buffered, appended at the end of the loop
 * turn, flushed if the topic requires it, and fetched by the followers. Then the high watermark
 * advances, which acknowledges the write and wakes readers.
 */
public final class PartitionLeader {
  /** A waiting reader or follower. */
  public interface Listener {
    /** The log has grown, or its start has moved. */
    default void onLogChanged() {}

    default void onCommitted(long bytes) {}

    /** The last stable offset has moved, over at most this many bytes. */
    default void onStable(long bytes) {}

    /** Once a second, in a compacted topic with followers. */
    default void onCompactionTick() {}

    /** This node has stopped leading in this epoch. */
    void onClosed();
  }

  private record PendingDeletion(long startOffset, Promise<Long> replicated) {}

  private final Replica replica;
  private final Log log;
  private final ReplicaContext context;
  private final int epoch;
  private final long epochStartOffset;
  private final IsrTracker isrTracker;
  private final WriteAdmission admission;
  private final Set<Listener> listeners = new LinkedHashSet<>();
  private final Queue<PendingWrite> uncommitted = new ArrayDeque<>(1);

  /** Writes that are acknowledged once they are durable on this node, before they are committed. */
  private final Queue<PendingWrite> awaitingLocalDurability = new ArrayDeque<>(1);

  private final List<PendingDeletion> deletions = new ArrayList<>(0);
  private @Nullable AppendBuffer appendBuffer;
  private int minIsr;
  private long segmentBytes;

  /** The bytes committed since the last stable offset was at the high watermark. */
  private long unstableBytes;

  private boolean flushPending;
  private boolean closed;

  public PartitionLeader(Replica replica, ReplicaContext context) {
    this.replica = replica;
    this.context = context;
    log = replica.log();
    admission = new WriteAdmission(replica, context);
    epoch = replica.partitionState().leaderEpoch();
    epochStartOffset = log.endOffset();
    isrTracker =
        new IsrTracker(
            context.node(),
            replica.partitionState(),
            epochStartOffset,
            context.loop().monotonicMs());
  }

  public Replica replica() {
    return replica;
  }

  public int epoch() {
    return epoch;
  }

  /**
   * Whether the high watermark has reached this epoch's start. Until then it may be below one that
   * the previous leader has shown.
   */
  public boolean isHighWatermarkInEpoch() {
    return replica.bounds().highWatermark() >= epochStartOffset;
  }

  public void configure(TopicSettings settings, PartitionState partitionState) {
    minIsr = settings.effectiveMinIsr(partitionState.replicationFactor());
    segmentBytes = settings.logSettings().segmentBytes();
    isrTracker.onPlacement(partitionState, context.loop().monotonicMs());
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
    return appendBufferFor(Batch.HEADER_BYTES)
        .add(request, context.loop().nowMs())
        .compose(committed -> ensureDurable());
  }

  /**
   * Completes once committed records survive one node's power cut. An acknowledged marker is never
   * sent again, so losing it would leave a transaction open.
   */
  public Future<Void> ensureDurable() {
    return replica.partitionState().isr().size() > 1 || !log.needsFlush()
        ? Future.succeededFuture()
        : replica.flush().map(flushed -> replica.requireLeader(epoch)).mapEmpty();
  }

  /** Appends the buffered batches to the log. */
  public void writeBuffered() {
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
      context.reserve().onWriteFailed(replica, e);
      buffer.failForRetry(replica.storageError("could not be written to", e), nowMs);
      return;
    }
    uncommitted.addAll(writes);
    if (replica.partitionState().replicas().size() > 1) {
      writes.stream().filter(write -> !write.awaitsCommit()).forEach(awaitingLocalDurability::add);
      isrTracker.onAppend(endBefore, context.loop().monotonicMs());
      notifyLogChanged();
    }
    context
        .meters()
        .recordStored(replica.id().topicId(), log.endOffset() - endBefore, buffer.bytes());
    context.flushScheduler().flushSoon(replica);
    maybeAdvanceHighWatermark();
  }

  /** Completes with the new log start offset, once the whole ISR has reached it. */
  public Future<Long> deleteBefore(long offset) {
    return log.deleteBefore(offset)
        .compose(
            unused -> {
              replica.requireLeader(epoch);
              var deletion = new PendingDeletion(log.startOffset(), Promise.promise());
              deletions.add(deletion);
              notifyLogChanged();
              maybeAdvanceHighWatermark();
              return deletion.replicated().future();
            });
  }

  /** The follower's log has been checked to be a prefix of this one. */
  void onFetch(int node, UUID incarnation, ReplicaFetchRequest.FollowerPosition position) {
    isrTracker.onFetch(node, incarnation, position, log.endOffset(), context.loop().monotonicMs());
    maybeAdvanceHighWatermark();
    if (!replica.partitionState().isr().contains(node) && !isrTracker.hasPendingIsr()) {
      maybeChangeIsr();
    }
  }

  /** Call once a second. */
  public void maintain() {
    if (replica.partitionState().replicas().size() > 1) {
      maybeChangeIsr();
      expireWrites();
      notifyLogChanged(); // Retention may have moved the start.
      if (replica.topic().settings().compacts()) {
        List.copyOf(listeners).forEach(Listener::onCompactionTick);
      }
    }
  }

  public long minCompactedOffset() {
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
    uncommitted.forEach(write -> write.response().tryFail(reason));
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
    while (!awaitingLocalDurability.isEmpty()
        && awaitingLocalDurability.element().nextOffset() <= durableEnd) {
      awaitingLocalDurability.remove().acknowledge(log.startOffset());
    }
    long stableBefore = replica.bounds().lastStableOffset();
    boolean advanced =
        replica.advanceHighWatermark(isrTracker.committableOffset(durableEnd, minIsr));
    OffsetBounds bounds = replica.bounds();
    long bytes = 0;
    while (!uncommitted.isEmpty() && uncommitted.element().nextOffset() <= bounds.highWatermark()) {
      PendingWrite write = uncommitted.remove();
      bytes += write.bytes();
      write.acknowledge(log.startOffset());
    }
    long stableBytes = unstableBytes + bytes;
    unstableBytes = bounds.unstableOffsets() > 0 ? stableBytes : 0;
    if (advanced && !listeners.isEmpty()) {
      for (Listener listener : List.copyOf(listeners)) {
        listener.onCommitted(bytes);
        if (bounds.lastStableOffset() > stableBefore) {
          listener.onStable(stableBytes);
        }
      }
    }
    if (!deletions.isEmpty()) {
      long start = isrTracker.minLogStartOffset(log.startOffset());
      deletions.removeIf(
          each -> each.startOffset() <= start && each.replicated().tryComplete(start));
    }
    if (durableEnd < log.endOffset() && !flushPending) {
      flushPending = true;
      replica
          .flush()
          .onSuccess(
              unused -> {
                flushPending = false;
                maybeAdvanceHighWatermark();
              });
    }
  }

  private AppendBuffer appendBufferFor(int bytes) {
    if (appendBuffer != null && appendBuffer.bytes() + bytes > segmentBytes) {
      writeBuffered();
    }
    if (appendBuffer == null) {
      boolean logAppendTime = replica.topic().settings().batchRules().logAppendTime();
      appendBuffer =
          new AppendBuffer(
              log, replica.producers(), epoch, logAppendTime, context.loop().monotonicMs());
      context.storeAtEndOfTurn(this);
    }
    return appendBuffer;
  }

  private void maybeChangeIsr() {
    Metadata metadata = context.view().current();
    List<Integer> wanted =
        isrTracker.proposeIsr(
            metadata, replica.bounds(), log.endOffset(), context.loop().monotonicMs());
    if (wanted != null) {
      context.proposeIsr(replica.id(), replica.partitionState(), wanted, isrTracker::incarnationOf);
    }
  }

  /** Also drops the acknowledged writes, so that a long outage does not pile them up. */
  private void expireWrites() {
    long nowMs = context.loop().monotonicMs();
    long durableEnd = replica.durableEndOffset();
    uncommitted.removeIf(
        write -> {
          if (write.deadlineMs() <= nowMs && write.nextOffset() <= durableEnd) {
            String message = "The replicas of " + replica + " did not take the write in time";
            write.response().tryFail(new BrokerException(ErrorCode.REQUEST_TIMED_OUT, message));
          }
          return write.response().future().isComplete();
        });
  }

  private void notifyLogChanged() {
    if (!listeners.isEmpty()) {
      List.copyOf(listeners).forEach(Listener::onLogChanged);
    }
  }
}
