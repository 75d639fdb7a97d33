package dev.millrace.partition.replica;

import dev.millrace.log.Log;
import dev.millrace.log.compaction.CompactionLimits;
import dev.millrace.log.util.InvariantViolation;
import dev.millrace.metadata.MissingLeader;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.progress.ReplicaMark;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.producer.ProducerStateManager;
import dev.millrace.partition.repair.ReplicaRepairer;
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

    /** An attempt to repair the log has ended, with or without success. */
    void onRepairEnded();

    /** The replica has gone offline, or is being stopped or deleted. */
    void onClosed(BrokerException reason);
  }

  private final PartitionId id;
  private final Log log;
  private final ProducerStateManager producers;
  private final ReplicaContext context;
  private final ReplicaIntegrity integrity;
  private final ReplicaRepairer repairer;
  private final ReplicaProgress progress;
  private @Nullable Listener listener;
  private Topic topic;

  private boolean isConfigured;

  private boolean isLogClosed;

  /** Begins at the stored mark, if the log still has the records below that. */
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
      ReplicaMark storedMark,
      ProducerStateManager producers,
      ReplicaContext context) {
    this.id = topic.partition(index);
    this.topic = topic;
    this.log = log;
    this.producers = producers;
    this.context = context;
    integrity = new ReplicaIntegrity(context.node(), log, isNewLog);
    repairer =
        new ReplicaRepairer(
            context.repair(), id, toString(), log, this::partitionState, this::onRepairEnded);
    progress = new ReplicaProgress(context.node(), log, storedMark);
    highWatermark = progress.restoredHighWatermark();
    producers.onHighWatermarkUpdated(highWatermark);
    if (storedMark.offset() > log.endOffset()) {
      LOG.warn(
          "{} has had the records up to offset {}, and its folder ends at {}",
          this,
          storedMark.offset(),
          log.endOffset());
    }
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

  public ReplicaRepairer repairer() {
    return repairer;
  }

  public ReplicaProgress progress() {
    return progress;
  }

  /** How far this replica has come, to be kept outside its folder. */
  public ReplicaMark mark() {
    return progress.mark(highWatermark, isLogClosed);
  }

  /** Returns whether this replica was made the leader though it has lost records. */
  public boolean resignIfIncomplete() {
    boolean resigns = progress.mustNotLead(partitionState());
    if (resigns) {
      context.alterPartition().resignAsOnlyReplica(id, partitionState());
    }
    return resigns;
  }

  public String describeMissingLeader() {
    return MissingLeader.describe(topic, id.index(), context.view().current());
  }

  /** See {@link Log#close}. */
  public Future<Void> closeLog() {
    return log.close().andThen(closed -> isLogClosed = closed.succeeded());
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
      progress.onPartitionState(partitionState());
      repairer.startIfDue();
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

  /**
   * Gives the producer state the batches that it lacked, if a repair has brought any. Null if there
   * is nothing to do. Not for a leader.
   */
  public @Nullable Future<Void> rebuildStateIfRepaired() {
    return log.damage().needsStateRebuild() && !repairer.isRunning()
        ? log.rebuildState().onFailure(this::takeOffline)
        : null;
  }

  /**
   * Whether the replica can begin to lead. If it has never seen some batches, it would misjudge
   * retries, transactions and followers' logs, so it first asks every live replica for them. The
   * listener, or else {@link #whenIdle}, says when to call this again.
   */
  public boolean prepareToLead() {
    if (log.damage().unapplied() == null) {
      return true;
    }
    if (repairer.isRunning() || !repairer.hasTriedLiveReplicas()) {
      repairer.startIfDue();
      return false;
    }
    Future<Void> rebuild = rebuildStateIfRepaired();
    if (rebuild != null) {
      trackFollowerWork(rebuild);
    }
    return rebuild == null;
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

  /**
   * Call once a second. An offline replica keeps asking to leave the ISR. So does a leader that
   * cannot store a repair, or has to rebuild its producer state after one.
   */
  public void checkHealth() {
    Throwable failure = log.failure();
    if (failure != null) {
      takeOffline(failure);
    } else if (followerWork.isComplete()) {
      checkOffsets(bounds());
    }
    resignIfIncomplete();
    repairer.startIfDue();
    boolean needsSuccessor = repairer.hasFailed() || log.damage().needsStateRebuild();
    if (isClosed()
        || (needsSuccessor
            && followerWork.isComplete()
            && partitionState().leader() == context.node())) {
      leaveIsr();
    }
  }

  /** Fails the requests that wait, and all later ones, with this error. The log stays open. */
  public void close(BrokerException reason) {
    closeReason = reason;
    repairer.close();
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
   * Starts a repair, and returns the error for the reader, who retries unless no replica can help.
   */
  BrokerException onCorruption(BrokerException corruption) {
    repairer.startIfDue();
    return repairer.isLost()
        ? corruption
        : new BrokerException(
            ErrorCode.NOT_LEADER_OR_FOLLOWER,
            corruption.getMessage() + "; they are being asked for from another replica");
  }

  private void onRepairEnded() {
    if (listener != null) {
      listener.onRepairEnded();
    }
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
    if (log.endOffset() < highWatermark) {
      progress.onCommittedRecordsDropped();
    }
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

  /** Asks to leave the ISR, unless this is its only member. A leader thereby hands over. */
  public void leaveIsr() {
    context.alterPartition().leaveIsr(id, partitionState());
  }

  @Override
  public String toString() {
    return topic.name() + "-" + id.index();
  }
}
