package dev.millrace.partition;

import dev.millrace.log.Log;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import dev.millrace.partition.PartitionRequest.Append;
import dev.millrace.partition.PartitionRequest.Appended;
import dev.millrace.record.Batch;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One open partition, and the way of a write through it: staged, stored at the end of the loop
 * turn, flushed if the topic asks, and then committed, which answers the producer and wakes
 * readers.
 */
final class Partition {
  /** Follows the high watermark. */
  interface Watcher {
    void onCommitted(long bytes);

    void onClosed();
  }

  private final PartitionId id;
  private final Log log;
  private final Producers producers;
  private final Surroundings around;
  private final Queue<Write> uncommitted = new ArrayDeque<>(1);
  private final Set<Watcher> watchers = new LinkedHashSet<>();
  private Topic topic;
  private long flushMessages;
  private long segmentBytes;
  private long highWatermark;
  private boolean flushAwaited;
  private @Nullable Staging staging;
  private @Nullable Refusal closedBecause;

  Partition(Topic topic, int index, Log log, Producers producers, Surroundings around) {
    this.id = topic.partition(index);
    this.topic = topic;
    this.log = log;
    this.producers = producers;
    this.around = around;
    highWatermark = log.endOffset();
    configure(topic);
  }

  Topic topic() {
    return topic;
  }

  Log log() {
    return log;
  }

  Producers producers() {
    return producers;
  }

  int leaderEpoch() {
    return topic.partitions().get(id.index()).leaderEpoch();
  }

  Bounds bounds() {
    long start = log.startOffset();
    return new Bounds(start, Math.max(highWatermark, start));
  }

  void configure(Topic changed) {
    topic = changed;
    flushMessages = changed.settings().flushMessages();
    var settings = changed.settings().logSettings();
    segmentBytes = settings.segmentBytes();
    log.configure(settings);
    commit();
  }

  /** Refuses unless the partition is in service under the epoch that the asker believes in. */
  void requireLeading(int believedEpoch) {
    if (closedBecause != null) {
      throw closedBecause;
    }
    if (believedEpoch >= 0 && believedEpoch != leaderEpoch()) {
      throw new Refusal(
          believedEpoch < leaderEpoch()
              ? ErrorCode.FENCED_LEADER_EPOCH
              : ErrorCode.UNKNOWN_LEADER_EPOCH,
          this + " is in leader epoch " + leaderEpoch() + ", not " + believedEpoch);
    }
  }

  /** Takes the batch over, unless it throws. */
  Future<Appended> append(Append request) {
    long nowMs = around.loop().nowMs();
    requireWritable(request, nowMs);
    if (staging != null && staging.bytes() + request.batch().readableBytes() > segmentBytes) {
      store();
    }
    if (staging == null) {
      staging = new Staging(log, producers);
      around.storeAtEndOfTurn(this);
    }
    boolean logAppendTime = topic.settings().batchRules().logAppendTime();
    return staging.add(request.batch(), leaderEpoch(), logAppendTime, nowMs);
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
    try {
      uncommitted.addAll(storing.store(nowMs));
    } catch (IOException e) {
      around.reserve().onWriteFailed(this, e);
      storing.abandon(storageError("could not be written to", e), nowMs);
      return;
    }
    around.meters().stored(log.endOffset() - endBefore, storing.bytes());
    around.flusher().flushSoon(this);
    commit();
  }

  /** Never fails: a flush that does takes the partition out of service. */
  Future<Void> flush() {
    long beganNanos = System.nanoTime();
    return log.flush()
        .onSuccess(unused -> around.meters().flushed(System.nanoTime() - beganNanos))
        .recover(
            failure -> {
              takeOffline(failure);
              return Future.succeededFuture();
            })
        .onSuccess(unused -> commit());
  }

  /** Once a second. */
  void upkeep(long nowMs, long producerLifetimeMs) {
    if (closedBecause != null) {
      return;
    }
    Throwable failure = log.failure();
    if (failure != null) {
      takeOffline(failure);
      return;
    }
    producers.expire(nowMs, producerLifetimeMs);
    log.applyRetention(nowMs).onFailure(cause -> around.warn("Retention failed in " + this, cause));
  }

  void watch(Watcher watcher) {
    watchers.add(watcher);
  }

  void unwatch(Watcher watcher) {
    watchers.remove(watcher);
  }

  /** Turns away everyone who waits, and everyone who comes later. */
  void close(Refusal reason) {
    closedBecause = reason;
    if (staging != null) {
      staging.abandon(reason, around.loop().nowMs());
      staging = null;
    }
    for (Write write = uncommitted.poll(); write != null; write = uncommitted.poll()) {
      write.answer().fail(reason);
    }
    List.copyOf(watchers).forEach(Watcher::onClosed);
  }

  private void requireWritable(Append request, long nowMs) {
    Batch batch = Batch.of(request.batch());
    Refusal refusal = null;
    if (request.awaitCommit()
        && inSyncReplicas() < Math.min(topic.minInSyncReplicas(), topic.replicas())) {
      refusal =
          new Refusal(
              ErrorCode.NOT_ENOUGH_REPLICAS,
              "%s has %d replica(s) in sync, and min.insync.replicas is %d"
                  .formatted(this, inSyncReplicas(), topic.minInSyncReplicas()));
    } else if (around.reserve().isSpent() && !topic.isInternal()) {
      refusal = new Refusal(ErrorCode.KAFKA_STORAGE_ERROR, "The disk is full");
    } else if (KeyedWrite.isKeyed(batch.producerId())
        && producers.find(batch.producerId()) == null
        && !around.admitKey()) {
      refusal =
          new Refusal(ErrorCode.REQUEST_TIMED_OUT, "Too many idempotency keys are in use just now");
    }
    if (refusal != null) {
      store();
      producers.awaitRetryOf(batch, nowMs);
      throw refusal;
    }
  }

  private int inSyncReplicas() {
    return topic.partitions().get(id.index()).inSync().size();
  }

  private void commit() {
    if (closedBecause != null) {
      return;
    }
    boolean mustFlush = log.endOffset() - log.flushedOffset() >= flushMessages;
    long before = highWatermark;
    highWatermark = Math.max(before, mustFlush ? log.flushedOffset() : log.endOffset());
    long bytes = 0;
    for (Write write = uncommitted.peek();
        write != null && write.nextOffset() <= highWatermark;
        write = uncommitted.peek()) {
      uncommitted.remove();
      bytes += write.bytes();
      write
          .answer()
          .complete(new Appended(write.baseOffset(), write.logAppendTime(), log.startOffset()));
    }
    if (highWatermark > before && !watchers.isEmpty()) {
      for (Watcher watcher : List.copyOf(watchers)) {
        watcher.onCommitted(bytes);
      }
    }
    if (mustFlush && !flushAwaited) {
      flushAwaited = true;
      flush()
          .onSuccess(
              unused -> {
                flushAwaited = false;
                commit();
              });
    }
  }

  private void takeOffline(Throwable failure) {
    if (closedBecause == null) {
      around.warn(this + " is offline until the next start, because a flush failed", failure);
      close(storageError("is offline after a failed flush", failure));
    }
  }

  private Refusal storageError(String what, Throwable cause) {
    return new Refusal(
        ErrorCode.KAFKA_STORAGE_ERROR, this + " " + what + ": " + cause.getMessage());
  }

  @Override
  public String toString() {
    return topic.name() + "-" + id.index();
  }
}
