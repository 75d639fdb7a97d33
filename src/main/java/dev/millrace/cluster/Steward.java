package dev.millrace.cluster;

import dev.millrace.cluster.eventbus.BusLink;
import dev.millrace.cluster.peer.Founding;
import dev.millrace.cluster.peer.Greeting;
import dev.millrace.cluster.peer.Heartbeats;
import dev.millrace.cluster.peer.Host;
import dev.millrace.cluster.raft.RaftMetadataLog;
import dev.millrace.model.Complaints;
import dev.millrace.model.StartupException;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The thread that does a cluster's slow work: it settles which cluster the folder is in, starts
 * Hazelcast and Raft, and starts Raft again if it has failed, as it does on a full disk.
 */
final class Steward implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Steward.class);
  private static final long TURN_MS = 25;
  private static final long RETRY_MS = 1000;
  private static final long RECORD_EVERY_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final Host host;
  private final ClusterFolder folder;
  private final Heartbeats heartbeats;
  private final RaftMetadataLog log;
  private final BusLink bus;
  private final Consumer<StartupException> onFatal;
  private final Complaints complaints = new Complaints(LOG);
  private final CountDownLatch stop = new CountDownLatch(1);
  private volatile CompletableFuture<Void> stopped = CompletableFuture.completedFuture(null);
  private volatile String formingWaitsFor = "the other nodes to answer";
  private long recordAtNanos = System.nanoTime();
  private boolean hasStartedRaft;

  Steward(
      Host host,
      ClusterFolder folder,
      Heartbeats heartbeats,
      RaftMetadataLog log,
      BusLink bus,
      Consumer<StartupException> onFatal) {
    this.host = host;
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
    if (folder.founding() == null) {
      return formingWaitsFor;
    }
    List<Integer> missing =
        host.knownNodes().keySet().stream()
            .filter(node -> !heartbeats.roll().alive().containsKey(node))
            .sorted()
            .toList();
    return missing.isEmpty()
        ? "a controller, which a majority of the nodes that have kept their data must elect"
        : "a majority to elect a controller; no word from " + Formation.nodes(missing);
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
        pauseMs = attempt(this::turn) ? TURN_MS : RETRY_MS;
      }
      attempt(this::record);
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
      complaints.warn("Cannot store the cluster's metadata, and will keep trying: " + e);
      return false;
    }
  }

  private void turn() throws IOException {
    if (!hasStartedRaft && !heartbeats.isAdmitted()) {
      return;
    }
    Founding founding = folder.founding();
    if (founding == null) {
      form();
    } else if (!log.isRunning()) {
      bus.join(founding.id(), onFatal);
      startRaft(founding);
    } else {
      log.review();
      if (System.nanoTime() - recordAtNanos >= 0) {
        record();
      }
    }
  }

  private void form() throws IOException {
    Greeting self = host.greeting();
    Formation.Step step = Formation.next(self, heartbeats.roll().heard(), UUID::randomUUID);
    if (step instanceof Formation.Join join) {
      folder.join(join.founding());
      heartbeats.beatNow();
    } else if (step instanceof Formation.Wait wait) {
      formingWaitsFor = wait.whatFor();
    }
  }

  private void startRaft(Founding founding) throws IOException {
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
    log.start(founding, folder.raftFiles(founding), folder.seed());
  }

  private void record() throws IOException {
    OptionalLong index = log.appliedIndex();
    if (index.isPresent()) {
      recordAtNanos = System.nanoTime() + RECORD_EVERY_NANOS;
      folder.reached(index.getAsLong());
    }
  }
}
