package dev.millrace.partition.replica;

import dev.millrace.log.Log;
import dev.millrace.log.compaction.CompactionLimits;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.ReplicaLogInfo;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.leader.PartitionLeader;
import dev.millrace.partition.producer.ProducerStateManager;
import io.vertx.core.Future;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** This node's replica of one partition: its log, and the role that the metadata gives it. */
public final class Replica {
  private final PartitionId id;
  private final Log log;
  private final ProducerStateManager producers;
  private final ReplicaContext context;
  private Topic topic;
  private long flushMessages;
  private long highWatermark;
  private long minCompactedOffset;
  private @Nullable PartitionLeader leader;
  private long countedBytes;
  private @Nullable BrokerException closeReason;

  /** What a follower is doing to the log. A new role waits for it. */
  private Future<?> followerWork = Future.succeededFuture();

  private OptionalLong corruptOffset;

  /** Its folder was not there, or damage was cut out of it, and it has not been in sync since. */
  private boolean mayHaveLostRecords;

  /** Whether the log is known to have been begun since a move started to add this replica. */
  private boolean restartedForReassignment;

  public Replica(
      Topic topic,
      int index,
      Log log,
      boolean isNew,
      ProducerStateManager producers,
      ReplicaContext context) {
    this.id = topic.partition(index);
    this.topic = topic;
    this.log = log;
    this.producers = producers;
    this.context = context;
    corruptOffset = log.firstMissingOffset();
    mayHaveLostRecords = isNew;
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

  public OffsetBounds bounds() {
    long start = log.startOffset();
    long end = Math.max(Math.min(highWatermark, log.endOffset()), start);
    long stable = Math.max(Math.min(producers.firstUnstableOffset(), end), start);
    return new OffsetBounds(start, end, end - stable);
  }

  /** How far this replica holds records as safely as the topic asks. */
  public long durableEndOffset() {
    boolean mustFlush = log.endOffset() - log.flushedOffset() >= flushMessages;
    return mustFlush ? log.flushedOffset() : log.endOffset();
  }

  public boolean advanceHighWatermark(long offset) {
    boolean isHigher = offset > highWatermark;
    highWatermark = Math.max(highWatermark, offset);
    producers.onCommitted(highWatermark);
    return isHigher;
  }

  /** What the leader has said. */
  public void setMinCompactedOffset(long offset) {
    minCompactedOffset = offset;
  }

  /** The bytes appended since the last call. */
  public long takeAppendedBytes() {
    long bytes = log.appendedBytes() - countedBytes;
    countedBytes = log.appendedBytes();
    return bytes;
  }

  public CompactionLimits compactionLimits() {
    return new CompactionLimits(
        bounds().lastStableOffset(),
        leader == null ? minCompactedOffset : leader.minCompactedOffset());
  }

  /** Takes the role that the topic's placement gives this node. */
  @SuppressWarnings("ReferenceEquality")
  public // Whatever changes is a new object.
  void configure(Topic changed) {
    boolean isSame =
        flushMessages > 0
            && changed.settings() == topic.settings()
            && changed.partitions().get(id.index()) == partitionState();
    topic = changed;
    if (!isSame) {
      flushMessages = changed.settings().flushMessages();
      log.configure(changed.settings().logSettings());
      applyRole();
    }
  }

  /** Refuses unless this node leads, under the epoch that the asker believes in. */
  public PartitionLeader requireLeader(int expectedEpoch) {
    if (closeReason != null) {
      throw closeReason;
    }
    int epoch = partitionState().leaderEpoch();
    if (expectedEpoch >= 0 && expectedEpoch != epoch) {
      throw new BrokerException(
          expectedEpoch < epoch ? ErrorCode.FENCED_LEADER_EPOCH : ErrorCode.UNKNOWN_LEADER_EPOCH,
          this + " is in leader epoch " + epoch + ", not " + expectedEpoch);
    }
    if (leader == null) {
      throw notLeader();
    }
    return leader;
  }

  public boolean isFollowing() {
    return closeReason == null
        && partitionState().hasLeader()
        && partitionState().leader() != context.node();
  }

  /** Completes when the log is at rest, with the role taken that came meanwhile. */
  public Future<?> whenIdle() {
    return followerWork;
  }

  /** Holds back any change of role until this work on the log is done. */
  public void trackFollowerWork(Future<?> work) {
    followerWork =
        work.transform(
            unused -> {
              // A watermark from before a truncation must not pass for one of the new records.
              highWatermark = Math.min(highWatermark, log.endOffset());
              return Future.succeededFuture();
            });
  }

  /** Never fails: a flush that does takes the partition out of service. */
  public Future<Void> flush() {
    long startNanos = System.nanoTime();
    return log.flush()
        .transform(
            outcome -> {
              if (outcome.failed()) {
                takeOffline(outcome.cause());
              } else {
                context.meters().recordFlush(System.nanoTime() - startNanos);
              }
              if (leader != null) {
                leader.maybeAdvanceHighWatermark();
              }
              return Future.succeededFuture();
            });
  }

  /** What to tell a reader that met damage. If another replica can serve it, this one makes way. */
  BrokerException onCorruption(long offset, BrokerException corruption) {
    if (partitionState().isr().size() < 2) {
      return corruption;
    }
    corruptOffset = OptionalLong.of(Math.min(offset, corruptOffset.orElse(offset)));
    context.leaveIsr(id, partitionState());
    return new BrokerException(
        ErrorCode.NOT_LEADER_OR_FOLLOWER, corruption.getMessage() + "; another replica takes over");
  }

  /** Where to cut the log and copy it anew, once no commit counts on this replica. */
  public OptionalLong takeCorruptOffset() {
    OptionalLong offset =
        partitionState().isr().contains(context.node()) ? OptionalLong.empty() : corruptOffset;
    if (offset.isPresent()) {
      corruptOffset = OptionalLong.empty();
      mayHaveLostRecords = true;
    }
    return offset;
  }

  /**
   * Whether the log must be begun anew. It may date from before the partition was moved off this
   * node, after which tombstones and markers did not wait for it.
   */
  public boolean takeStale() {
    boolean isAdding = partitionState().isAdding(context.node());
    boolean isStale =
        isAdding && !restartedForReassignment && topic.settings().compacts() && log.endOffset() > 0;
    restartedForReassignment =
        isAdding || (restartedForReassignment && partitionState().reassignment() != null);
    return isStale;
  }

  /** Whether the controller would be wrong to rely on this replica after a clean stop. */
  public boolean isWronglyTrusted() {
    return !isIntact()
        && (partitionState().isr().contains(context.node())
            || partitionState().candidates().eligible().contains(context.node()));
  }

  /** A replica that is offline answers too, so that it does not hold up the others. */
  public ReplicaLogInfo summarize(int leaderEpoch) {
    boolean isOffline = closeReason != null;
    if (closeReason != null && closeReason.code() != ErrorCode.KAFKA_STORAGE_ERROR) {
      throw closeReason;
    }
    if (partitionState().leaderEpoch() != leaderEpoch
        || partitionState().hasLeader()
        || !followerWork.isComplete()) {
      throw new BrokerException(ErrorCode.UNKNOWN_LEADER_EPOCH, this + " may still change");
    }
    long end = log.endOffset();
    long validEnd = Math.min(isOffline ? log.flushedOffset() : end, corruptOffset.orElse(end));
    long start = log.startOffset();
    return new ReplicaLogInfo(
        context.incarnation(),
        isIntact() && !isOffline,
        start,
        Math.max(start, validEnd),
        end,
        ReplicaReader.latestEpochs(log));
  }

  /** Once a second. */
  public void maintain(long nowMs, long producerLifetimeMs) {
    Throwable failure = log.failure();
    if (failure != null) {
      takeOffline(failure);
    }
    if (closeReason != null || corruptOffset.isPresent()) {
      context.leaveIsr(id, partitionState());
    }
    if (closeReason != null) {
      return;
    }
    producers.expire(nowMs, producerLifetimeMs);
    // Followers delete what their leader has deleted, and nobody deletes what is not committed.
    long deletable = leader == null ? 0 : bounds().highWatermark();
    log.applyRetention(nowMs, deletable)
        .onFailure(cause -> context.warn("Retention failed in " + this, cause));
    if (leader != null) {
      leader.maintain();
    }
  }

  /** Turns away everyone who waits, and everyone who comes later. */
  public void close(BrokerException reason) {
    closeReason = reason;
    stopLeading(reason);
    context.fetchers().update(this);
  }

  public BrokerException storageError(String what, Throwable cause) {
    return new BrokerException(
        ErrorCode.KAFKA_STORAGE_ERROR, this + " " + what + ": " + cause.getMessage());
  }

  private boolean isIntact() {
    return !mayHaveLostRecords && corruptOffset.isEmpty();
  }

  private void applyRole() {
    if (closeReason != null) {
      return;
    }
    PartitionState partitionState = partitionState();
    mayHaveLostRecords &= !partitionState.isr().contains(context.node());
    if (leader != null && leader.epoch() != partitionState.leaderEpoch()) {
      stopLeading(notLeader());
    }
    context.fetchers().update(this);
    if (partitionState.leader() != context.node()) {
      return;
    }
    if (!followerWork.isComplete()) {
      followerWork.onComplete(unused -> applyRole());
      return;
    }
    if (leader == null) {
      leader = new PartitionLeader(this, context);
    }
    leader.configure(topic.settings(), partitionState);
  }

  private void stopLeading(BrokerException reason) {
    PartitionLeader ending = leader;
    leader = null;
    if (ending != null) {
      ending.close(reason);
    }
  }

  private void takeOffline(Throwable failure) {
    if (closeReason == null) {
      context.warn(this + " is offline until the next start, because a flush failed", failure);
      close(storageError("is offline after a failed flush", failure));
      context.leaveIsr(id, partitionState());
    }
  }

  private BrokerException notLeader() {
    return new BrokerException(
        ErrorCode.NOT_LEADER_OR_FOLLOWER,
        this
            + (partitionState().hasLeader()
                ? " is not led by node " + context.node()
                : " has no leader just now"));
  }

  @Override
  public String toString() {
    return topic.name() + "-" + id.index();
  }
}
