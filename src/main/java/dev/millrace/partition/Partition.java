package dev.millrace.partition;

import dev.millrace.log.CompactionLimits;
import dev.millrace.log.Log;
import dev.millrace.metadata.LogSummary;
import dev.millrace.metadata.Placement;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import io.vertx.core.Future;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** This node's replica of one partition: its log, and the role that the metadata gives it. */
final class Partition {
  private final PartitionId id;
  private final Log log;
  private final Producers producers;
  private final Surroundings around;
  private Topic topic;
  private long flushMessages;
  private long highWatermark;
  private long compactedEverywhere;
  private @Nullable Leader leader;
  private long countedBytes;
  private @Nullable Refusal closedBecause;

  /** What a follower is doing to the log. A new role waits for it. */
  private Future<?> following = Future.succeededFuture();

  private OptionalLong damagedAt;

  /** Its folder was not there, or damage was cut out of it, and it has not been in sync since. */
  private boolean mayHaveForgotten;

  /** Whether the log is known to have been begun since a move started to add this replica. */
  private boolean begunForMove;

  Partition(
      Topic topic, int index, Log log, boolean isNew, Producers producers, Surroundings around) {
    this.id = topic.partition(index);
    this.topic = topic;
    this.log = log;
    this.producers = producers;
    this.around = around;
    damagedAt = log.firstMissingOffset();
    mayHaveForgotten = isNew;
  }

  PartitionId id() {
    return id;
  }

  Topic topic() {
    return topic;
  }

  Placement placement() {
    return topic.partitions().get(id.index());
  }

  Log log() {
    return log;
  }

  Producers producers() {
    return producers;
  }

  Bounds bounds() {
    long start = log.startOffset();
    long end = Math.max(Math.min(highWatermark, log.endOffset()), start);
    long stable = Math.max(Math.min(producers.firstUnstableOffset(), end), start);
    return new Bounds(start, end, end - stable);
  }

  /** How far this replica holds records as safely as the topic asks. */
  long safeEndOffset() {
    boolean mustFlush = log.endOffset() - log.flushedOffset() >= flushMessages;
    return mustFlush ? log.flushedOffset() : log.endOffset();
  }

  boolean raiseHighWatermark(long offset) {
    boolean isHigher = offset > highWatermark;
    highWatermark = Math.max(highWatermark, offset);
    producers.onCommitted(highWatermark);
    return isHigher;
  }

  /** What the leader has said. */
  void noteCompactedEverywhere(long offset) {
    compactedEverywhere = offset;
  }

  /** The bytes appended since the last call. */
  long takeIntake() {
    long bytes = log.appendedBytes() - countedBytes;
    countedBytes = log.appendedBytes();
    return bytes;
  }

  CompactionLimits compactionLimits() {
    return new CompactionLimits(
        bounds().lastStableOffset(),
        leader == null ? compactedEverywhere : leader.compactedEverywhere());
  }

  /** Takes the role that the topic's placement gives this node. */
  @SuppressWarnings("ReferenceEquality") // Whatever changes is a new object.
  void configure(Topic changed) {
    boolean isSame =
        flushMessages > 0
            && changed.settings() == topic.settings()
            && changed.partitions().get(id.index()) == placement();
    topic = changed;
    if (!isSame) {
      flushMessages = changed.settings().flushMessages();
      log.configure(changed.settings().logSettings());
      takeRole();
    }
  }

  /** Refuses unless this node leads, under the epoch that the asker believes in. */
  Leader requireLeading(int believedEpoch) {
    if (closedBecause != null) {
      throw closedBecause;
    }
    int epoch = placement().leaderEpoch();
    if (believedEpoch >= 0 && believedEpoch != epoch) {
      throw new Refusal(
          believedEpoch < epoch ? ErrorCode.FENCED_LEADER_EPOCH : ErrorCode.UNKNOWN_LEADER_EPOCH,
          this + " is in leader epoch " + epoch + ", not " + believedEpoch);
    }
    if (leader == null) {
      throw notLeading();
    }
    return leader;
  }

  boolean isFollowing() {
    return closedBecause == null
        && placement().hasLeader()
        && placement().leader() != around.node();
  }

  /** Completes when the log is at rest, with the role taken that came meanwhile. */
  Future<?> atRest() {
    return following;
  }

  /** Holds back any change of role until this work on the log is done. */
  void follow(Future<?> work) {
    following =
        work.transform(
            unused -> {
              // A watermark from before a truncation must not pass for one of the new records.
              highWatermark = Math.min(highWatermark, log.endOffset());
              return Future.succeededFuture();
            });
  }

  /** Never fails: a flush that does takes the partition out of service. */
  Future<Void> flush() {
    long beganNanos = System.nanoTime();
    return log.flush()
        .transform(
            outcome -> {
              if (outcome.failed()) {
                takeOffline(outcome.cause());
              } else {
                around.meters().flushed(System.nanoTime() - beganNanos);
              }
              if (leader != null) {
                leader.commit();
              }
              return Future.succeededFuture();
            });
  }

  /** What to tell a reader that met damage. If another replica can serve it, this one makes way. */
  Refusal onDamage(long offset, Refusal damage) {
    if (placement().inSync().size() < 2) {
      return damage;
    }
    damagedAt = OptionalLong.of(Math.min(offset, damagedAt.orElse(offset)));
    around.resign(id, placement());
    return new Refusal(
        ErrorCode.NOT_LEADER_OR_FOLLOWER, damage.getMessage() + "; another replica takes over");
  }

  /** Where to cut the log and copy it anew, once no commit counts on this replica. */
  OptionalLong takeDamage() {
    OptionalLong offset =
        placement().inSync().contains(around.node()) ? OptionalLong.empty() : damagedAt;
    if (offset.isPresent()) {
      damagedAt = OptionalLong.empty();
      mayHaveForgotten = true;
    }
    return offset;
  }

  /**
   * Whether the log must be begun anew. It may date from before the partition was moved off this
   * node, after which tombstones and markers did not wait for it.
   */
  boolean takeOutdated() {
    boolean isAdding = placement().isAdding(around.node());
    boolean isOutdated =
        isAdding && !begunForMove && topic.settings().compacts() && log.endOffset() > 0;
    begunForMove = isAdding || (begunForMove && placement().move() != null);
    return isOutdated;
  }

  /** Whether the controller would be wrong to rely on this replica after a clean stop. */
  boolean isOverrated() {
    return !isIntact()
        && (placement().inSync().contains(around.node())
            || placement().fallback().eligible().contains(around.node()));
  }

  /** A replica that is offline answers too, so that it does not hold up the others. */
  LogSummary summarize(int leaderEpoch) {
    boolean isOffline = closedBecause != null;
    if (closedBecause != null && closedBecause.code() != ErrorCode.KAFKA_STORAGE_ERROR) {
      throw closedBecause;
    }
    if (placement().leaderEpoch() != leaderEpoch
        || placement().hasLeader()
        || !following.isComplete()) {
      throw new Refusal(ErrorCode.UNKNOWN_LEADER_EPOCH, this + " may still change");
    }
    long end = log.endOffset();
    long soundEnd = Math.min(isOffline ? log.flushedOffset() : end, damagedAt.orElse(end));
    long start = log.startOffset();
    return new LogSummary(
        around.run(),
        isIntact() && !isOffline,
        start,
        Math.max(start, soundEnd),
        end,
        Lookups.latestEpochs(log));
  }

  /** Once a second. */
  void upkeep(long nowMs, long producerLifetimeMs) {
    Throwable failure = log.failure();
    if (failure != null) {
      takeOffline(failure);
    }
    if (closedBecause != null || damagedAt.isPresent()) {
      around.resign(id, placement());
    }
    if (closedBecause != null) {
      return;
    }
    producers.expire(nowMs, producerLifetimeMs);
    // Followers delete what their leader has deleted, and nobody deletes what is not committed.
    long deletable = leader == null ? 0 : bounds().highWatermark();
    log.applyRetention(nowMs, deletable)
        .onFailure(cause -> around.warn("Retention failed in " + this, cause));
    if (leader != null) {
      leader.upkeep();
    }
  }

  /** Turns away everyone who waits, and everyone who comes later. */
  void close(Refusal reason) {
    closedBecause = reason;
    endLead(reason);
    around.fetchers().update(this);
  }

  Refusal storageError(String what, Throwable cause) {
    return new Refusal(
        ErrorCode.KAFKA_STORAGE_ERROR, this + " " + what + ": " + cause.getMessage());
  }

  private boolean isIntact() {
    return !mayHaveForgotten && damagedAt.isEmpty();
  }

  private void takeRole() {
    if (closedBecause != null) {
      return;
    }
    Placement placement = placement();
    mayHaveForgotten &= !placement.inSync().contains(around.node());
    if (leader != null && leader.epoch() != placement.leaderEpoch()) {
      endLead(notLeading());
    }
    around.fetchers().update(this);
    if (placement.leader() != around.node()) {
      return;
    }
    if (!following.isComplete()) {
      following.onComplete(unused -> takeRole());
      return;
    }
    if (leader == null) {
      leader = new Leader(this, around);
    }
    leader.configure(topic.settings(), placement);
  }

  private void endLead(Refusal reason) {
    Leader ending = leader;
    leader = null;
    if (ending != null) {
      ending.end(reason);
    }
  }

  private void takeOffline(Throwable failure) {
    if (closedBecause == null) {
      around.warn(this + " is offline until the next start, because a flush failed", failure);
      close(storageError("is offline after a failed flush", failure));
      around.resign(id, placement());
    }
  }

  private Refusal notLeading() {
    return new Refusal(
        ErrorCode.NOT_LEADER_OR_FOLLOWER,
        this
            + (placement().hasLeader()
                ? " is not led by node " + around.node()
                : " has no leader just now"));
  }

  @Override
  public String toString() {
    return topic.name() + "-" + id.index();
  }
}
