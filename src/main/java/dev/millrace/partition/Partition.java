package dev.millrace.partition;

import dev.millrace.log.compaction.CompactionLimits;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.follower.ReplicaFetcherManager;
import dev.millrace.partition.leader.PartitionLeader;
import dev.millrace.partition.replica.Replica;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One partition on this node: makes its replica the leader or a follower, as the metadata says. */
final class Partition implements Replica.Listener {
  private static final Logger LOG = LoggerFactory.getLogger(Partition.class);

  private final Replica replica;
  private final int node;
  private final Function<Replica, PartitionLeader> newLeader;
  private final ReplicaFetcherManager fetchers;

  /** Set while this node leads, and replaced in each leader epoch. */
  private @Nullable PartitionLeader leader;

  private final IncreaseRetention increases = new IncreaseRetention();
  private long countedBytes;

  Partition(
      Replica replica,
      int node,
      Function<Replica, PartitionLeader> newLeader,
      ReplicaFetcherManager fetchers) {
    this.replica = replica;
    this.node = node;
    this.newLeader = newLeader;
    this.fetchers = fetchers;
    replica.setListener(this);
  }

  Replica replica() {
    return replica;
  }

  /** Applies the topic's settings, and the role that its partition state gives this node. */
  void configure(Topic topic) {
    if (replica.configure(topic)) {
      becomeLeaderOrFollower();
    }
  }

  /** Throws unless this node leads in the expected epoch. A negative epoch matches any. */
  PartitionLeader requireLeader(int expectedEpoch) {
    replica.requireLeaderEpoch(expectedEpoch);
    if (leader == null) {
      throw notLeader();
    }
    return leader;
  }

  CompactionLimits compactionLimits() {
    return leader == null ? replica.followerCompactionLimits() : leader.compactionLimits();
  }

  /** A follower reports its progress at once, because every replica's tombstones wait for it. */
  void onCompacted() {
    fetchers.report(replica);
  }

  /** The bytes appended since the last call. */
  long takeAppendedBytes() {
    long bytes = replica.log().appendedBytes() - countedBytes;
    countedBytes += bytes;
    return bytes;
  }

  /** Call once a second. */
  void maintain(long nowMs, long producerLifetimeMs) {
    replica.checkHealth();
    if (replica.isClosed()) {
      return;
    }
    replica.producers().expire(nowMs, producerLifetimeMs);
    // Followers delete what their leader has deleted, and nobody deletes what is not committed.
    long deletableBelow = leader == null ? 0 : replica.bounds().highWatermark();
    Topic topic = replica.topic();
    int index = replica.id().index();
    replica
        .log()
        .applyRetention(nowMs, IncreaseRetention.limit(topic, index, nowMs, deletableBelow))
        .onFailure(this::onRetentionFailed);
    increases
        .apply(topic, index, replica.log(), nowMs, deletableBelow)
        .onFailure(this::onRetentionFailed);
    if (leader != null) {
      leader.maintain();
    } else if (replica.log().damage().foundCount() > 0 && replica.whenIdle().isComplete()) {
      onRepairEnded(); // Deleting the damage also ends a wait for its repair.
    }
  }

  @Override
  public void onFlushed() {
    if (leader != null) {
      leader.maybeAdvanceHighWatermark();
    } else {
      fetchers.report(replica);
    }
  }

  @Override
  public void onRepairEnded() {
    if (leader == null) {
      becomeLeaderOrFollower();
      fetchers.report(replica); // It may have to rebuild its producer state.
    }
  }

  @Override
  public void onClosed(BrokerException reason) {
    stopLeading(reason);
    fetchers.update(replica);
  }

  private void onRetentionFailed(Throwable cause) {
    LOG.warn("Retention failed in {}: {}", replica, cause.toString());
  }

  private void becomeLeaderOrFollower() {
    if (replica.isClosed()) {
      return;
    }
    PartitionState state = replica.partitionState();
    if (leader != null && leader.epoch() != state.leaderEpoch()) {
      stopLeading(notLeader());
    }
    fetchers.update(replica);
    if (state.leader() != node || replica.resignIfIncomplete()) {
      return;
    }
    if (!replica.whenIdle().isComplete() || (leader == null && !replica.prepareToLead())) {
      if (!replica.whenIdle().isComplete()) {
        replica.whenIdle().onComplete(unused -> becomeLeaderOrFollower());
      }
      return;
    }
    if (leader == null) {
      leader = newLeader.apply(replica);
    }
    leader.configure(replica.topic().settings(), state);
  }

  private void stopLeading(BrokerException reason) {
    PartitionLeader closing = leader;
    leader = null;
    if (closing != null) {
      closing.close(reason);
    }
  }

  private BrokerException notLeader() {
    return new BrokerException(
        ErrorCode.NOT_LEADER_OR_FOLLOWER,
        replica.partitionState().hasLeader()
            ? replica + " is not led by node " + node
            : replica.describeMissingLeader());
  }
}
