package dev.millrace.cluster.raft;

import static java.util.stream.Collectors.toSet;

import dev.millrace.cluster.peer.Voter;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.NodeHeartbeat;
import dev.millrace.metadata.NodeLiveness;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.ratis.protocol.RaftClientReply;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The tasks of Raft's leader: to keep the voters in line with the registered nodes, and to transfer
 * leadership.
 */
final class RaftLeaderTasks {
  private static final Logger LOG = LoggerFactory.getLogger(RaftLeaderTasks.class);
  private static final long TRANSFER_MS = 900;
  private static final long TRANSFER_DEADLINE_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  private final Voter self;
  private final MetadataView view;
  private final NodeLiveness liveness;
  private final Set<Integer> listed;
  private CompletableFuture<?> change = CompletableFuture.completedFuture(null);

  RaftLeaderTasks(Voter self, MetadataView view, NodeLiveness liveness, Set<Integer> listed) {
    this.self = self;
    this.view = view;
    this.liveness = liveness;
    this.listed = listed;
  }

  /** Starts the next change of voters, if one is due. One that fails is tried again. */
  void reconcile(RaftPeerServer server) {
    if (!change.isDone() || !server.isLeader()) {
      return;
    }
    Metadata metadata = view.current();
    if (metadata.wasRemoved(self.folderId())) {
      // Ratis would shut a leader down that drops itself, and leave the rest to an election.
      transferLeadership(server);
      return;
    }
    Set<Voter> registered =
        metadata.registrations().stream().map(it -> Voter.of(it.node())).collect(toSet());
    VoterSetPlanner.next(server.voters(), registered, alive(), voter -> hasLeft(voter, metadata))
        .ifPresent(
            voters ->
                change =
                    server
                        .setVoters(voters)
                        .completeOnTimeout(null, 1, TimeUnit.MINUTES)
                        .whenComplete((reply, failure) -> report(voters, reply, failure)));
  }

  /** Blocks. It may have to wait for a change of voters, during which Ratis refuses. */
  void transferLeadership(RaftPeerServer server) {
    long deadline = System.nanoTime() + TRANSFER_DEADLINE_NANOS;
    for (int attempt = 0; server.isLeader() && System.nanoTime() - deadline < 0; attempt++) {
      List<Voter> successors = successors(server);
      if (successors.isEmpty()) {
        return;
      }
      server
          .transferLeadership(successors.get(attempt % successors.size()), TRANSFER_MS)
          .handle((reply, failure) -> true)
          .completeOnTimeout(false, TRANSFER_MS, TimeUnit.MILLISECONDS)
          .join();
      if (server.isLeader()) {
        LockSupport.parkNanos(PAUSE_NANOS);
      }
    }
  }

  boolean canSpareSelf(RaftPeerServer server) {
    Set<Voter> voters = server.voters();
    Set<Voter> alive = alive();
    long others = voters.stream().filter(it -> !it.equals(self) && alive.contains(it)).count();
    return server.hasSettledVoters() && others > voters.size() / 2;
  }

  /** The best first: serving, and with the newest metadata. */
  private List<Voter> successors(RaftPeerServer server) {
    Set<Voter> voters = server.voters();
    return liveness.alive().values().stream()
        .filter(heartbeat -> heartbeat.phase() != NodeHeartbeat.Phase.STOPPING)
        .filter(heartbeat -> !view.current().wasRemoved(heartbeat.node().folderId()))
        .sorted(
            Comparator.comparing(
                    (NodeHeartbeat heartbeat) -> heartbeat.phase() == NodeHeartbeat.Phase.READY)
                .thenComparingLong(NodeHeartbeat::appliedVersion)
                .reversed())
        .map(heartbeat -> Voter.of(heartbeat.node()))
        .filter(voter -> !voter.equals(self) && voters.contains(voter))
        .toList();
  }

  /** The second case is a folder that was replaced, and whose successor was then removed. */
  private boolean hasLeft(Voter voter, Metadata metadata) {
    return metadata.wasRemoved(voter.folderId())
        || (!listed.contains(voter.node()) && !liveness.alive().containsKey(voter.node()));
  }

  private Set<Voter> alive() {
    return liveness.alive().values().stream().map(it -> Voter.of(it.node())).collect(toSet());
  }

  private static void report(Set<Voter> voters, RaftClientReply reply, Throwable failure) {
    List<Integer> nodes = voters.stream().map(Voter::node).sorted().toList();
    if (reply != null && reply.isSuccess()) {
      LOG.info("The voters are now nodes {}", nodes);
    } else {
      LOG.debug("Could not make {} the voters yet: {}", nodes, reply == null ? failure : reply);
    }
  }
}
