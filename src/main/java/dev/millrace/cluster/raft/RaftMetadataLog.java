package dev.millrace.cluster.raft;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.cluster.peer.ClusterIdentity;
import dev.millrace.cluster.peer.PeerRoutes;
import dev.millrace.cluster.peer.Voter;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.NodeHeartbeat;
import dev.millrace.metadata.NodeLiveness;
import dev.millrace.metadata.store.MetadataChangeCodec;
import dev.millrace.metadata.store.MetadataLog;
import dev.millrace.metadata.store.QuorumStatus;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.StartupException;
import dev.millrace.tls.ClusterTls;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.exceptions.LeaderNotReadyException;
import org.apache.ratis.protocol.exceptions.LeaderSteppingDownException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The metadata's log in a cluster, which outlives any one Ratis server. {@link #start}, {@link
 * #poll} and {@link #stop} block, and belong to one thread; any thread may call the rest.
 */
public final class RaftMetadataLog implements MetadataLog, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RaftMetadataLog.class);
  private static final long APPEND_TIMEOUT_MS = 3000;
  private static final int MAX_WAITING_APPENDS = 256;
  private static final int MAX_ENTRY_BYTES = RaftSettings.MAX_ENTRY.getSizeInt() - 1024;

  private final Voter self;
  private final InetSocketAddress bound;
  private final Optional<ClusterTls> tls;
  private final MetadataView view;
  private final NodeLiveness liveness;
  private final RaftLeaderTasks leaderTasks;
  private final RaftConnections connections;
  private final QuorumMonitor quorum;

  /** Ratis takes locks that are held across flushes, so no event loop may call it. */
  private final ExecutorService appends =
      new ThreadPoolExecutor(
          1,
          1,
          0,
          MILLISECONDS,
          new ArrayBlockingQueue<>(MAX_WAITING_APPENDS),
          new DefaultThreadFactory("millrace-raft-append", true));

  private volatile @Nullable RaftPeerServer server;
  private volatile @Nullable MetadataStateMachine machine;
  private volatile boolean hasKnownLeader;

  /** Raft's leader at the last poll, if the heartbeats heard it too. */
  private Optional<Voter> heardLeader = Optional.empty();

  /** {@code listed} has the node ids in {@code cluster.members}. */
  public RaftMetadataLog(
      Voter self,
      InetSocketAddress bound,
      Optional<ClusterTls> tls,
      MetadataView view,
      NodeLiveness liveness,
      PeerRoutes routes,
      Set<Integer> listed) {
    this.self = self;
    this.bound = bound;
    this.tls = tls;
    this.view = view;
    this.liveness = liveness;
    connections = new RaftConnections(liveness, routes);
    quorum = new QuorumMonitor(self);
    leaderTasks = new RaftLeaderTasks(self, view, liveness, listed);
  }

  /**
   * {@code initialSnapshot} is the metadata that a cluster starts from, if it grows from a single
   * node.
   */
  public void start(
      ClusterIdentity clusterIdentity, RaftFiles files, Optional<Metadata> initialSnapshot)
      throws IOException {
    connections.open();
    var fresh = new MetadataStateMachine(files, view, initialSnapshot, this::publishLeader);
    machine = fresh;
    server = RaftPeerServer.start(self, bound, tls, clusterIdentity, files, fresh);
  }

  /** Throws a {@link StartupException} if starting it again would not help. */
  public boolean isRunning() {
    MetadataStateMachine applying = machine;
    if (applying != null && applying.unreadable().isPresent()) {
      RuntimeException cause = applying.unreadable().get();
      throw new StartupException(
          "Cannot read the cluster's metadata: " + cause.getMessage(), cause);
    }
    RaftPeerServer running = server;
    return running != null && running.isAlive() && applying != null && !applying.hasLogFailed();
  }

  /** Call it often: Ratis does not announce the loss of a leader. */
  public void poll() {
    RaftPeerServer running = server;
    if (running != null) {
      replaceLostLeader(running);
      connections.reconnectChanged(running);
      publishLeader();
      running.reportTo(quorum);
      leaderTasks.reconcile(running);
    }
  }

  /** Returns whether there was a server to stop. */
  public boolean stop() throws IOException {
    RaftPeerServer running = server;
    server = null;
    quorum.clear();
    publishLeader();
    if (running != null) {
      running.close();
    }
    return running != null;
  }

  @Override
  public Future<Boolean> append(List<MetadataChange> changes) {
    byte[] entry = MetadataChangeCodec.encode(changes);
    if (entry.length > MAX_ENTRY_BYTES) {
      String reason = "This change is too large for the metadata's log; make it in smaller steps";
      return Future.failedFuture(new BrokerException(ErrorCode.POLICY_VIOLATION, reason));
    }
    var outcome = new CompletableFuture<Boolean>();
    try {
      appends.execute(() -> submit(entry, outcome));
    } catch (RejectedExecutionException busyOrStopped) {
      return Future.failedFuture(notController());
    }
    Promise<Boolean> result = Promise.promise();
    var unused =
        outcome
            .orTimeout(APPEND_TIMEOUT_MS, MILLISECONDS)
            .whenComplete(
                (applied, failure) ->
                    result.complete(
                        applied,
                        failure == null || failure instanceof BrokerException
                            ? failure
                            : outcomeUnknown()));
    return result.future();
  }

  /** As of the last poll. */
  @Override
  public QuorumStatus describeQuorum(long nowMs) {
    QuorumStatus status = quorum.latest();
    if (status == null) {
      throw notController();
    }
    return status;
  }

  /** Empty until something has been applied. All up to it is flushed here. */
  public OptionalLong appliedIndex() {
    MetadataStateMachine applying = machine;
    long index = applying == null ? 0 : applying.getLastAppliedTermIndex().getIndex();
    return index > 0 ? OptionalLong.of(index) : OptionalLong.empty();
  }

  public boolean hasKnownLeader() {
    return hasKnownLeader;
  }

  /** Whether the voter still counts towards a quorum, or might. */
  public boolean needs(Voter voter) {
    RaftPeerServer running = server;
    return running == null || running.voters().contains(voter);
  }

  public boolean canSpareSelf() {
    RaftPeerServer running = server;
    return running != null && leaderTasks.canSpareSelf(running);
  }

  /** Blocks for two seconds at most. */
  public void transferLeadership() {
    RaftPeerServer running = server;
    if (running != null) {
      leaderTasks.transferLeadership(running);
      publishLeader();
    }
  }

  @Override
  public void close() {
    appends.shutdown();
    try {
      stop();
    } catch (IOException e) {
      LOG.warn("Raft did not stop cleanly", e);
    }
    connections.close();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The outcome has a timeout of its own.
  private void submit(byte[] entry, CompletableFuture<Boolean> outcome) {
    RaftPeerServer running = server;
    if (running == null || !running.isLeader() || outcome.isDone()) {
      outcome.completeExceptionally(notController());
      return;
    }
    running.append(entry).whenComplete((reply, failure) -> completeAppend(reply, failure, outcome));
  }

  private static void completeAppend(
      @Nullable RaftClientReply reply,
      @Nullable Throwable failure,
      CompletableFuture<Boolean> outcome) {
    if (reply != null && reply.isSuccess()) {
      outcome.complete(
          reply.getMessage().getContent().equals(MetadataStateMachine.APPLIED.getContent()));
      return;
    }
    Throwable cause = reply == null ? failure : reply.getException();
    LOG.debug("An entry was not committed", cause);
    // "Not the leader" proves nothing: a deposed leader says it of entries that it has stored too.
    boolean neverStored =
        cause instanceof LeaderNotReadyException || cause instanceof LeaderSteppingDownException;
    outcome.completeExceptionally(neverStored ? notController() : outcomeUnknown());
  }

  private void replaceLostLeader(RaftPeerServer running) {
    Optional<Voter> leader = running.leader();
    Map<Integer, NodeHeartbeat> alive = liveness.alive();
    boolean wasHeard = leader.equals(heardLeader);
    heardLeader = leader.filter(voter -> alive.containsKey(voter.node()));
    if (leader.isPresent()
        && wasHeard
        && heardLeader.isEmpty()
        && EarlyElection.candidate(running.voters(), alive.values()).equals(Optional.of(self))) {
      try {
        running.campaignInPlaceOf(leader.get());
      } catch (IOException | IllegalStateException e) {
        LOG.debug("The election is left to Raft's timeouts", e);
      }
    }
  }

  private synchronized void publishLeader() {
    RaftPeerServer running = server;
    Optional<Voter> leader = running == null ? Optional.empty() : running.leader();
    OptionalInt node = leader.map(it -> OptionalInt.of(it.node())).orElse(OptionalInt.empty());
    if (node.isPresent() && !node.equals(view.controller())) {
      hasKnownLeader = true;
      LOG.info("Node {} is the controller", node.getAsInt());
    }
    view.setController(node);
  }

  private static BrokerException notController() {
    return new BrokerException(ErrorCode.NOT_CONTROLLER, "This node is not the controller");
  }

  private static BrokerException outcomeUnknown() {
    return new BrokerException(
        ErrorCode.REQUEST_TIMED_OUT,
        "A majority of the nodes did not confirm the change in time; it may still take effect");
  }
}
