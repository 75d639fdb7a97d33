package dev.millrace.partition.replica;

import dev.millrace.log.Log;
import dev.millrace.log.compaction.CompactionLimits;
import dev.millrace.log.util.InvariantViolation;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.producer.ProducerStateManager;
import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This node's copy of one partition, whatever its role: the log, the producer state and the high
 * watermark. It goes offline after a storage failure, or when one of the {@link ReplicaInvariants}
 * breaks.
 */
public final class Replica implements FlushScheduler.Flushable {
  private static final Logger LOG = LoggerFactory.getLogger(Replica.class);

  /** The replica's owner, which runs its leader or its fetching. */
  public interface Listener {
    /** A sync has ended, so the durable end offset may have moved. */
    void onFlushed();

    /** The replica has gone offline, or is being stopped or deleted. */
    void onClosed(BrokerException reason);
  }

  private final PartitionId id;
  private final Log log;
  private final ProducerStateManager producers;
  private final ReplicaContext context;
  private final ReplicaIntegrity integrity;
  private @Nullable Listener listener;
  private Topic topic;

  private boolean isConfigured;

  /** Not stored: it begins at the log start offset, and is learnt again after a restart. */
  private long highWatermark;

  /** On a follower, the offset below which every replica has compacted, as the leader reported. */
  private long minCompactedOffset;

  private @Nullable BrokerException closeReason;

  /** A follower's truncation, append or flush. Becoming leader waits for it. */
  private Future<?> followerWork = Future.succeededFuture();

  /** {@code isNewLog} says that the log's folder may have been created just now. */
  public Replica(
      Topic topic,
      int index,
      Log log,
      boolean isNewLog,
      ProducerStateManager producers,
      ReplicaContext context) {
    this.id = topic.partition(index);
    this.topic = topic;
    this.log = log;
    this.producers = producers;
    this.context = context;
    integrity = new ReplicaIntegrity(context.node(), log.firstCorruptOffset(), isNewLog);
    highWatermark = log.startOffset();
    log.setSyncListener(this::onSynced);
  }

  public void setListener(Listener owner) {
    listener = owner;
  }

  public PartitionId id() {
    return id;
  }

  public Topic topic() {
    return topic;
  }

  public PartitionState partitionState() {
    return topic.partitions().get(id.index());
  }

  public Log log() {
    return log;
  }

  public ProducerStateManager producers() {
    return producers;
  }

  public ReplicaIntegrity integrity() {
    return integrity;
  }

  public OffsetBounds bounds() {
    long start = log.startOffset();
    // An open transaction's first records may have been deleted.
    long stable = Math.min(Math.max(producers.firstUnstableOffset(), start), highWatermark);
    return new OffsetBounds(start, highWatermark, highWatermark - stable);
  }

  /** See {@link Log#durableEndOffset}. */
  public long durableEndOffset() {
    return log.durableEndOffset();
  }

  /** Returns whether the high watermark moved. A lower offset is ignored. */
  public boolean advanceHighWatermark(long offset) {
    boolean isHigher = offset > highWatermark;
    highWatermark = Math.max(highWatermark, offset);
    producers.onHighWatermarkUpdated(highWatermark);
    return isHigher;
  }

  public void setMinCompactedOffset(long offset) {
    minCompactedOffset = offset;
  }

  /** The limits of compaction while this node does not lead. */
  public CompactionLimits followerCompactionLimits() {
    return new CompactionLimits(bounds().lastStableOffset(), minCompactedOffset);
  }

  /** Returns whether the topic's settings or this partition's state changed. */
  @SuppressWarnings("ReferenceEquality") // Whatever changes is a new object.
  public boolean configure(Topic changed) {
    PartitionState before = partitionState();
    boolean isSameSettings =
        isConfigured
            && changed.settings() == topic.settings()
            && changed.increases() == topic.increases();
    topic = changed;
    if (isSameSettings && partitionState() == before) {
      return false;
    }
    isConfigured = true;
    log.configure(changed.logSettings());
    if (enforce(ReplicaInvariants.checkEpochs(before, partitionState()))) {
      integrity.onPartitionState(partitionState());
    }
    return true;
  }

  public boolean isClosed() {
    return closeReason != null;
  }

  public boolean isFollowing() {
    return !isClosed()
        && partitionState().hasLeader()
        && partitionState().leader() != context.node();
  }

  /** Throws if the replica is closed, or in another leader epoch. A negative epoch matches any. */
  public void requireLeaderEpoch(int expectedEpoch) {
    if (closeReason != null) {
      throw closeReason;
    }
    int epoch = partitionState().leaderEpoch();
    if (expectedEpoch >= 0 && expectedEpoch != epoch) {
      throw new BrokerException(
          expectedEpoch < epoch ? ErrorCode.FENCED_LEADER_EPOCH : ErrorCode.UNKNOWN_LEADER_EPOCH,
          this + " is in leader epoch " + epoch + ", not " + expectedEpoch);
    }
  }

  /** Completes once the follower's work on the log is done. It never fails. */
  public Future<?> whenIdle() {
    return followerWork;
  }

  /** Makes {@link #whenIdle} wait for this work on the log, and then checks the offsets. */
  public void trackFollowerWork(Future<?> work) {
    followerWork =
        work.transform(
            unused -> {
              checkOffsets(bounds());
              return Future.succeededFuture();
            });
  }

  /** See {@link Log#truncateTo}. */
  public Future<Void> truncateTo(long offset) {
    return log.truncateTo(offset).andThen(unused -> clampHighWatermark());
  }

  /** See {@link Log#truncateFullyAndStartAt}. */
  public Future<Void> truncateFullyAndStartAt(long offset) {
    return log.truncateFullyAndStartAt(offset).andThen(unused -> clampHighWatermark());
  }

  @Override
  public boolean needsFlush() {
    return log.needsFlush();
  }

  /** Never fails: a failed fsync takes the replica offline instead. */
  @Override
  public Future<Void> flush() {
    return log.flush().onFailure(this::takeOffline).otherwiseEmpty();
  }

  /**
   * Call after each append. If the topic exempts that from a sync, it gets one in the background.
   */
  public void flushSoon() {
    if (log.durableEndOffset() > log.syncedOffset()) {
      context.flushScheduler().flushSoon(this, topic.settings().flushMs());
    }
  }

  /** Returns whether the offsets are in order and the replica is still open. */
  public boolean checkOffsets(OffsetBounds bounds) {
    return enforce(ReplicaInvariants.checkOffsets(bounds, log.endOffset()));
  }

  /** Takes the replica offline if there is a violation. Returns whether it is still open. */
  public boolean enforce(@Nullable InvariantViolation violation) {
    if (violation != null) {
      takeOffline(violation);
    }
    return !isClosed();
  }

  /** Call once a second. An offline or corrupt replica keeps asking to leave the ISR. */
  public void checkHealth() {
    Throwable failure = log.failure();
    if (failure != null) {
      takeOffline(failure);
    } else if (followerWork.isComplete()) {
      checkOffsets(bounds());
    }
    if (isClosed() || integrity.corruptOffset().isPresent()) {
      leaveIsr();
    }
  }

  /** Fails the requests that wait, and all later ones, with this error. The log stays open. */
  public void close(BrokerException reason) {
    closeReason = reason;
    if (listener != null) {
      listener.onClosed(reason);
    }
  }

  public BrokerException storageError(String what, Throwable cause) {
    return new BrokerException(
        ErrorCode.KAFKA_STORAGE_ERROR, this + " " + what + ": " + cause.getMessage());
  }

  @Nullable BrokerException closeReason() {
    return closeReason;
  }

  /**
   * Returns the error for a reader that met corruption. If the ISR has another replica, this one
   * leaves it, so that the other takes over.
   */
  BrokerException onCorruption(long offset, BrokerException corruption) {
    if (partitionState().isr().size() < 2) {
      return corruption;
    }
    integrity.markCorrupt(offset);
    leaveIsr();
    return new BrokerException(
        ErrorCode.NOT_LEADER_OR_FOLLOWER, corruption.getMessage() + "; another replica takes over");
  }

  private void onSynced() {
    Throwable failure = log.failure();
    if (failure != null) {
      takeOffline(failure);
      return;
    }
    flushSoon(); // For exempt appends that waited behind a transaction's.
    if (listener != null) {
      listener.onFlushed();
    }
  }

  /** A high watermark from before a truncation must not cover the records that come after it. */
  private void clampHighWatermark() {
    highWatermark = Math.max(log.startOffset(), Math.min(highWatermark, log.endOffset()));
  }

  /** Until the node restarts. The log fails too, so the stop does not count as a clean one. */
  private void takeOffline(Throwable cause) {
    if (isClosed()) {
      return;
    }
    if (cause instanceof InvariantViolation) {
      log.takeOffline(cause);
      LOG.error("{} is offline until the next start: {}", this, cause.getMessage(), cause);
      close(storageError("is offline", cause));
    } else {
      LOG.warn(
          "{} is offline until the next start, because a flush failed: {}", this, cause.toString());
      close(storageError("is offline after a failed flush", cause));
    }
    leaveIsr();
  }

  private void leaveIsr() {
    context.alterPartition().leaveIsr(id, partitionState());
  }

  @Override
  public String toString() {
    return topic.name() + "-" + id.index();
  }
}
