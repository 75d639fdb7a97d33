package dev.millrace.cluster.raft;

import static dev.millrace.metadata.store.QuorumStatus.UNKNOWN;

import dev.millrace.cluster.peer.Voter;
import dev.millrace.metadata.store.QuorumStatus;
import dev.millrace.metadata.store.QuorumStatus.Replica;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import org.apache.ratis.proto.RaftProtos.ServerRpcProto;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.DivisionInfo;
import org.apache.ratis.server.RaftServer;
import org.jspecify.annotations.Nullable;

/**
 * Samples the followers' progress while this node leads Raft. Ratis does not remember when one was
 * last caught up, and no event loop may call it.
 */
final class QuorumMonitor {
  private final Voter self;
  private volatile @Nullable QuorumStatus latest;

  QuorumMonitor(Voter self) {
    this.self = self;
  }

  /** Null unless this node led at the last sample. */
  @Nullable QuorumStatus latest() {
    return latest;
  }

  void clear() {
    latest = null;
  }

  void sample(RaftServer.Division division, Set<Voter> voters, long nowMs) {
    DivisionInfo info = division.getInfo();
    if (!info.isLeaderReady()) {
      clear();
      return;
    }
    // Ratis lists both in one order. They differ in length only while the voters change.
    List<ServerRpcProto> followers = info.getRoleInfoProto().getLeaderInfo().getFollowerInfoList();
    long[] matched = info.getFollowerMatchIndices();
    if (matched == null || matched.length != followers.size()) {
      return;
    }
    // Read last, so that no follower is ahead of the leader.
    long highWatermark = division.getRaftLog().getLastCommittedIndex() + 1;
    long end = division.getRaftLog().getNextIndex();
    List<Replica> replicas = new ArrayList<>();
    replicas.add(new Replica(self.node(), self.folderId(), true, end, nowMs, nowMs));
    for (int i = 0; i < matched.length; i++) {
      ServerRpcProto follower = followers.get(i);
      Voter voter = VoterNameResolver.voterOf(RaftPeerId.valueOf(follower.getId().getId()));
      long offset = matched[i] < 0 ? UNKNOWN : matched[i] + 1;
      long heardMs = matched[i] < 0 ? UNKNOWN : nowMs - follower.getLastRpcElapsedTimeMs();
      long caughtUpMs = offset == end ? heardMs : Math.min(heardMs, lastCaughtUpMs(voter));
      replicas.add(
          new Replica(
              voter.node(), voter.folderId(), voters.contains(voter), offset, heardMs, caughtUpMs));
    }
    replicas.sort(Comparator.comparingInt(Replica::node));
    latest = new QuorumStatus(self.node(), info.getCurrentTerm(), highWatermark, replicas);
  }

  private long lastCaughtUpMs(Voter voter) {
    QuorumStatus before = latest;
    return before == null
        ? UNKNOWN
        : before.replicas().stream()
            .filter(replica -> replica.folderId().equals(voter.folderId()))
            .mapToLong(Replica::lastCaughtUpMs)
            .findAny()
            .orElse(UNKNOWN);
  }
}
