package dev.millrace.cluster;

import dev.millrace.cluster.eventbus.EventBusLink;
import dev.millrace.cluster.peer.ClusterIdentity;
import dev.millrace.cluster.peer.Handshake;
import dev.millrace.cluster.peer.HeartbeatService;
import dev.millrace.cluster.peer.LocalNode;
import dev.millrace.cluster.peer.Voter;
import dev.millrace.cluster.peer.VoterRuns;
import dev.millrace.cluster.raft.RaftMetadataLog;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.model.RateLimitedLog;
import dev.millrace.model.StartupException;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The thread for a cluster's blocking work: it forms or joins a cluster, starts Hazelcast and Raft,
 * and restarts Raft after a failure such as a full disk.
 */
final class ClusterLifecycle implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ClusterLifecycle.class);
  private static final long POLL_MS = 25;
  private static final long RETRY_MS = 1000;
  private static final long RECORD_EVERY_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final LocalNode localNode;
  private final ClusterFolder folder;
  private final HeartbeatService heartbeats;
  private final RaftMetadataLog log;
  private final EventBusLink bus;
  private final Consumer<StartupException> onFatal;
  private final RateLimitedLog warnings = new RateLimitedLog(LOG);
  private final CountDownLatch stop = new CountDownLatch(1);
  private volatile CompletableFuture<Void> stopped = CompletableFuture.completedFuture(null);
  private volatile String formingWaitsFor = "the other nodes to answer";
  private volatile @Nullable String abstainsFor;
  private long recordAtNanos = System.nanoTime();
  private boolean hasStartedRaft;

  ClusterLifecycle(
      LocalNode localNode,
      ClusterFolder folder,
      HeartbeatService heartbeats,
      RaftMetadataLog log,
      EventBusLink bus,
      Consumer<StartupException> onFatal) {
    this.localNode = localNode;
    this.folder = folder;
    this.heartbeats = heartbeats;
    this.log = log;
    this.bus = bus;
    this.onFatal = onFatal;
  }

  void start() {
    stopped =
        CompletableFuture.runAsync(
            this::run,
            job -> {
              var thread = new Thread(job, "millrace-cluster");
              thread.setDaemon(true);
              thread.start();
            });
  }

  String waitingFor() {
    if (folder.clusterIdentity() == null) {
      return formingWaitsFor;
    }
    String abstention = abstainsFor;
    if (abstention != null) {
      return abstention;
    }
    List<Integer> missing =
        localNode.knownNodes().keySet().stream()
            .filter(node -> !heartbeats.liveness().alive().containsKey(node))
            .sorted()
            .toList();
    return missing.isEmpty()
        ? "a controller, which a majority of the nodes that have kept their data must elect"
        : "a majority to elect a controller; no word from " + ClusterFormation.nodes(missing);
  }

  /** Blocks. It does not interrupt, which would close the file that Raft is writing. */
  @Override
  public void close() {
    stop.countDown();
    stopped.join();
  }

  private void run() {
    try {
      for (long pauseMs = 0; !stop.await(pauseMs, TimeUnit.MILLISECONDS); ) {
        pauseMs = attempt(this::poll) ? POLL_MS : RETRY_MS;
      }
      attempt(this::recordAppliedIndex);
    } catch (StartupException fatal) {
      onFatal.accept(fatal);
    } catch (InterruptedException | RuntimeException | Error bug) {
      LOG.error("The cluster's thread failed", bug);
      onFatal.accept(new StartupException("This node cannot stay in its cluster: " + bug, bug));
    }
  }

  private interface Job {
    void run() throws IOException;
  }

  private boolean attempt(Job job) {
    try {
      job.run();
      return true;
    } catch (IOException e) {
      warnings.warn("Cannot store the cluster's metadata, and will keep trying: " + e);
      return false;
    }
  }

  private void poll() throws IOException {
    if (!hasStartedRaft && !heartbeats.isAdmitted()) {
      return;
    }
    ClusterIdentity clusterIdentity = folder.clusterIdentity();
    if (clusterIdentity == null) {
      form();
    } else if (!mayVote()) {
      log.stop();
    } else if (!log.isRunning()) {
      bus.join(clusterIdentity.id(), onFatal);
      startRaft(clusterIdentity);
    } else {
      log.poll();
      if (System.nanoTime() - recordAtNanos >= 0) {
        recordAppliedIndex();
      }
    }
  }

  /** Also notes how far the other nodes have come. */
  private boolean mayVote() throws IOException {
    Handshake self = localNode.handshake();
    Map<Integer, Handshake> heard = heartbeats.liveness().heard();
    List<Handshake> others = heard.values().stream().filter(self::sharesClusterWith).toList();
    folder.noteSeenRuns(OldCopyCheck.learn(self, others));
    OldCopyCheck.Verdict verdict =
        self.hasController() ? new OldCopyCheck.Vote() : OldCopyCheck.check(self, others);
    abstainsFor = verdict instanceof OldCopyCheck.Abstain abstain ? abstain.whatFor() : null;
    if (verdict instanceof OldCopyCheck.Rejoin rejoin) {
      log.stop();
      folder.resetWithNewFolderId("The metadata is out of date: " + rejoin.reason());
      throw StartupException.curedByRestart(
          "This node has set its old copy of the metadata aside; start it again, and it will rejoin");
    }
    return abstainsFor == null && (hasStartedRaft || !awaitsHeartbeat(heard.keySet()));
  }

  /** A node that has answered this one's heartbeat sends its own a moment later. */
  private boolean awaitsHeartbeat(Set<Integer> heard) {
    Set<Integer> gone = heartbeats.liveness().gone();
    return localNode.knownNodes().keySet().stream()
        .anyMatch(
            node ->
                heartbeats.routes().reaches(node) && !heard.contains(node) && !gone.contains(node));
  }

  private void form() throws IOException {
    Handshake self = localNode.handshake();
    ClusterFormation.Step step =
        ClusterFormation.next(self, heartbeats.liveness().heard(), UUID::randomUUID);
    if (step instanceof ClusterFormation.Join join) {
      folder.join(join.clusterIdentity());
      heartbeats.sendNow();
    } else if (step instanceof ClusterFormation.Wait wait) {
      formingWaitsFor = wait.whatFor();
    }
  }

  private void startRaft(ClusterIdentity clusterIdentity) throws IOException {
    if (hasStartedRaft && log.stop()) {
      throw new IOException("Raft has stopped");
    }
    if (hasStartedRaft) {
      Optional<String> damage = folder.inspectRaft();
      if (damage.isPresent()) {
        throw new StartupException(damage.get() + "; start this node again, and it will rejoin");
      }
    }
    hasStartedRaft = true;
    log.start(clusterIdentity, folder.raftFiles(clusterIdentity), folder.initialSnapshot());
  }

  private void recordAppliedIndex() throws IOException {
    OptionalLong index = log.appliedIndex();
    if (index.isPresent()) {
      recordAtNanos = System.nanoTime() + RECORD_EVERY_NANOS;
      NodeInfo self = localNode.handshake().node();
      folder.recordReached(
          new VoterRuns.Run(Voter.of(self), self.incarnation(), index.getAsLong()));
    }
  }
}
