package dev.millrace.partition;

import dev.millrace.log.Log;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Placement;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.partition.PartitionRequest.Append;
import dev.millrace.partition.PartitionRequest.Appended;
import dev.millrace.partition.PartitionRequest.WriteMarker;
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
 * A partition's lead for one epoch, and the way of a write through it: staged, stored at the end of
 * the loop turn, flushed if the topic asks, copied by the followers, and then committed, which
 * answers the producer and wakes readers.
 */
final class Leader {
  /** A reader or a follower that waits. */
  interface Watcher {
    /** The log has grown, or its start has moved. */
    default void onLogChanged() {}

    default void onCommitted(long bytes) {}

    /** The last stable offset has moved, over at most this many bytes. */
    default void onStable(long bytes) {}

    /** Once a second, in a compacted topic with followers. */
    default void onCompactionUpkeep() {}

    /** The lead has ended. */
    void onClosed();
  }

  private record Deletion(long startOffset, Promise<Long> everywhere) {}

  private final Partition partition;
  private final Log log;
  private final Surroundings around;
  private final int epoch;
  private final long epochStartOffset;
  private final Followers followers;
  private final Admission admission;
  private final Set<Watcher> watchers = new LinkedHashSet<>();
  private final Queue<Write> uncommitted = new ArrayDeque<>(1);

  /** Those that are answered before they are committed, once this node has them. */
  private final Queue<Write> unsafeHere = new ArrayDeque<>(1);

  private final List<Deletion> deletions = new ArrayList<>(0);
  private @Nullable Staging staging;
  private int quorum;
  private long segmentBytes;

  /** Committed since the last stable offset was at the high watermark. */
  private long heldBackBytes;

  private boolean flushAwaited;
  private boolean ended;

  Leader(Partition partition, Surroundings around) {
    this.partition = partition;
    this.around = around;
    log = partition.log();
    admission = new Admission(partition, around);
    epoch = partition.placement().leaderEpoch();
    epochStartOffset = log.endOffset();
    followers =
        new Followers(
            around.node(), partition.placement(), epochStartOffset, around.loop().steadyMs());
  }

  Partition partition() {
    return partition;
  }

  int epoch() {
    return epoch;
  }

  /** Until then the high watermark may be below one that the previous leader has shown. */
  boolean hasSettled() {
    return partition.bounds().highWatermark() >= epochStartOffset;
  }

  void configure(TopicSettings settings, Placement placement) {
    quorum = settings.commitQuorum(placement.replicationFactor());
    segmentBytes = settings.logSettings().segmentBytes();
    followers.onPlacement(placement, around.loop().steadyMs());
    commit();
  }

  /** Takes the batch over, unless it throws. */
  Future<Appended> append(Append request) {
    long nowMs = around.loop().nowMs();
    Refusal refusal = admission.whyNot(request, quorum);
    if (refusal != null) {
      store();
      partition.producers().awaitRetryOf(Batch.of(request.batch()), nowMs);
      throw refusal;
    }
    return stagingFor(request.batch().readableBytes()).add(request, nowMs);
  }

  /** A marker may use the disk's reserve, since readers wait for it. */
  Future<Void> mark(WriteMarker request) {
    Refusal refusal = admission.whyNoQuorum(quorum);
    if (refusal != null) {
      throw refusal;
    }
    return stagingFor(Batch.HEADER_BYTES)
        .add(request, around.loop().nowMs())
        .compose(committed -> secure());
  }

  /**
   * Nobody sends a marker again once it is answered, so losing it would leave a transaction open.
   */
  Future<Void> secure() {
    return partition.placement().inSync().size() > 1 || !log.needsFlush()
        ? Future.succeededFuture()
        : partition.flush().map(flushed -> partition.requireLeading(epoch)).mapEmpty();
  }

  /** Writes what is staged. */
  void store() {
    Staging storing = staging;
    if (storing == null) {
      return;
    }
    staging = null;
    long nowMs = around.loop().nowMs();
    long endBefore = log.endOffset();
    List<Write> writes;
    try {
      writes = storing.store(nowMs);
    } catch (IOException e) {
      around.reserve().onWriteFailed(partition, e);
      storing.abandon(partition.storageError("could not be written to", e), nowMs);
      return;
    }
    uncommitted.addAll(writes);
    if (partition.placement().replicas().size() > 1) {
      writes.stream().filter(write -> !write.awaitsCommit()).forEach(unsafeHere::add);
      followers.onAppend(endBefore, around.loop().steadyMs());
      tellLogChanged();
    }
    around.meters().stored(partition.id().topicId(), log.endOffset() - endBefore, storing.bytes());
    around.flusher().flushSoon(partition);
    commit();
  }

  /** Completes with the new start, once the replicas that are in sync have moved theirs too. */
  Future<Long> deleteBefore(long offset) {
    return log.deleteBefore(offset)
        .compose(
            unused -> {
              partition.requireLeading(epoch);
              var deletion = new Deletion(log.startOffset(), Promise.promise());
              deletions.add(deletion);
              tellLogChanged();
              commit();
              return deletion.everywhere().future();
            });
  }

  /** The follower's log has been checked to be a prefix of this one. */
  void onFetch(int node, UUID run, Replicate.Tail tail) {
    followers.onFetch(node, run, tail, log.endOffset(), around.loop().steadyMs());
    commit();
    if (!partition.placement().inSync().contains(node) && !followers.hasProposal()) {
      reviewInSync();
    }
  }

  /** Once a second. */
  void upkeep() {
    if (partition.placement().replicas().size() > 1) {
      reviewInSync();
      expireWrites();
      tellLogChanged(); // Retention may have moved the start.
      if (partition.topic().settings().compacts()) {
        List.copyOf(watchers).forEach(Watcher::onCompactionUpkeep);
      }
    }
  }

  long compactedEverywhere() {
    return followers.leastCompacted(log.compactedOffset());
  }

  void watch(Watcher watcher) {
    watchers.add(watcher);
  }

  void unwatch(Watcher watcher) {
    watchers.remove(watcher);
  }

  /** Turns away everyone who waits. A write that was stored may still be committed by another. */
  void end(Refusal reason) {
    ended = true;
    if (staging != null) {
      staging.discard(reason);
      staging = null;
    }
    uncommitted.forEach(write -> write.answer().tryFail(reason));
    deletions.forEach(deletion -> deletion.everywhere().tryFail(reason));
    List.copyOf(watchers).forEach(Watcher::onClosed);
  }

  /** Moves the high watermark as far as it can go, and answers those who waited for that. */
  void commit() {
    if (ended) {
      return;
    }
    long safeHere = partition.safeEndOffset();
    while (!unsafeHere.isEmpty() && unsafeHere.element().nextOffset() <= safeHere) {
      unsafeHere.remove().acknowledge(log.startOffset());
    }
    long stableBefore = partition.bounds().lastStableOffset();
    boolean advanced = partition.raiseHighWatermark(followers.committable(safeHere, quorum));
    Bounds bounds = partition.bounds();
    long bytes = 0;
    while (!uncommitted.isEmpty() && uncommitted.element().nextOffset() <= bounds.highWatermark()) {
      Write write = uncommitted.remove();
      bytes += write.bytes();
      write.acknowledge(log.startOffset());
    }
    long stableBytes = heldBackBytes + bytes;
    heldBackBytes = bounds.heldBack() > 0 ? stableBytes : 0;
    if (advanced && !watchers.isEmpty()) {
      for (Watcher watcher : List.copyOf(watchers)) {
        watcher.onCommitted(bytes);
        if (bounds.lastStableOffset() > stableBefore) {
          watcher.onStable(stableBytes);
        }
      }
    }
    if (!deletions.isEmpty()) {
      long start = followers.leastStart(log.startOffset());
      deletions.removeIf(
          each -> each.startOffset() <= start && each.everywhere().tryComplete(start));
    }
    if (safeHere < log.endOffset() && !flushAwaited) {
      flushAwaited = true;
      partition
          .flush()
          .onSuccess(
              unused -> {
                flushAwaited = false;
                commit();
              });
    }
  }

  private Staging stagingFor(int bytes) {
    if (staging != null && staging.bytes() + bytes > segmentBytes) {
      store();
    }
    if (staging == null) {
      boolean logAppendTime = partition.topic().settings().batchRules().logAppendTime();
      staging =
          new Staging(log, partition.producers(), epoch, logAppendTime, around.loop().steadyMs());
      around.storeAtEndOfTurn(this);
    }
    return staging;
  }

  private void reviewInSync() {
    Metadata metadata = around.view().current();
    List<Integer> wanted =
        followers.proposal(metadata, partition.bounds(), log.endOffset(), around.loop().steadyMs());
    if (wanted != null) {
      around.propose(partition.id(), partition.placement(), wanted, followers::runOf);
    }
  }

  /** Also forgets the writes that were answered, so that a long outage does not pile them up. */
  private void expireWrites() {
    long nowMs = around.loop().steadyMs();
    long safeHere = partition.safeEndOffset();
    uncommitted.removeIf(
        write -> {
          if (write.deadlineMs() <= nowMs && write.nextOffset() <= safeHere) {
            String message = "The replicas of " + partition + " did not take the write in time";
            write.answer().tryFail(new Refusal(ErrorCode.REQUEST_TIMED_OUT, message));
          }
          return write.answer().future().isComplete();
        });
  }

  private void tellLogChanged() {
    if (!watchers.isEmpty()) {
      List.copyOf(watchers).forEach(Watcher::onLogChanged);
    }
  }
}
