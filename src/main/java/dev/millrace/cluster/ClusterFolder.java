package dev.millrace.cluster;

import dev.millrace.cluster.peer.ClusterIdentity;
import dev.millrace.cluster.peer.VoterRuns;
import dev.millrace.cluster.raft.RaftFiles;
import dev.millrace.disk.Disk;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.progress.NodeProgress;
import dev.millrace.metadata.store.MetadataJournal;
import dev.millrace.model.StartupException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The cluster's files in a data folder. Every method but the getters blocks.
 *
 * <p>Raft is safe only while a voter remembers its votes and its log. So {@code cluster.properties}
 * is written before Raft first runs and records the index that Raft's files have reached, and a
 * folder whose files fall short of that index takes a new id before it contacts any node. So does
 * one whose {@code cluster.properties} falls short of the {@link NodeProgress} beside it.
 */
public final class ClusterFolder {
  private static final Logger LOG = LoggerFactory.getLogger(ClusterFolder.class);
  private static final String FILE = "cluster.properties";
  private static final String RAFT = "raft";

  /** Durably gives the data folder a new random id. */
  public interface FolderIdRenewer {
    void renewFolderId() throws IOException;
  }

  private final Disk disk;
  private final Path root;
  private final Path journal;
  private final NodeProgress progress;
  private final FolderIdRenewer renewer;
  private volatile ClusterProperties state = ClusterProperties.EMPTY;
  private volatile boolean hasJournal;

  /** As in the state, but with what has been seen of other nodes since that was stored. */
  private volatile VoterRuns runs = VoterRuns.NONE;

  private ClusterFolder(
      Disk disk, Path root, Path journal, NodeProgress progress, FolderIdRenewer renewer) {
    this.disk = disk;
    this.root = root;
    this.journal = journal;
    this.progress = progress;
    this.renewer = renewer;
  }

  /**
   * For a node without {@code cluster.members}, which would serve stale replicas as if they were
   * current.
   */
  public static void refuseIfInCluster(Disk disk, Path root) throws IOException {
    if (isInCluster(disk, root)) {
      throw new StartupException(
          root + " belongs to a cluster, and cannot run alone; set cluster.members");
    }
  }

  public static boolean isInCluster(Disk disk, Path root) throws IOException {
    return disk.exists(root.resolve(FILE)) || disk.exists(root.resolve(RAFT));
  }

  /**
   * With {@code hasOthers} false nobody could send the metadata again, so damage stops the node.
   */
  public static ClusterFolder open(
      Disk disk,
      Path root,
      Path journal,
      NodeProgress progress,
      boolean hasOthers,
      FolderIdRenewer renewer)
      throws IOException {
    var folder = new ClusterFolder(disk, root, journal, progress, renewer);
    Optional<String> damage = folder.load();
    if (damage.isPresent()) {
      if (!hasOthers) {
        throw new StartupException(
            damage.get()
                + ", and no other node is listed; restore the whole data-dir from one backup");
      }
      folder.resetWithNewFolderId(damage.get());
    }
    return folder;
  }

  @Nullable ClusterIdentity clusterIdentity() {
    return state.clusterIdentity();
  }

  /** Whether this is a single node's folder, which can only be the first of a new cluster. */
  boolean hasJournal() {
    return hasJournal;
  }

  void join(ClusterIdentity clusterIdentity) throws IOException {
    store(new ClusterProperties(clusterIdentity, OptionalLong.empty(), runs));
    hasJournal = false;
  }

  RaftFiles raftFiles(ClusterIdentity clusterIdentity) {
    return new RaftFiles(disk, root.resolve(RAFT), clusterIdentity.id());
  }

  /** The single node's metadata, until Raft is known to hold it. */
  Optional<Metadata> initialSnapshot() throws IOException {
    return state.reachedIndex().isEmpty() && disk.exists(journal)
        ? Optional.of(MetadataJournal.open(disk, journal).loaded())
        : Optional.empty();
  }

  VoterRuns runs() {
    return runs;
  }

  /** They must differ only in what was seen of others, and are stored with the next own run. */
  void noteSeenRuns(VoterRuns seen) {
    runs = seen;
  }

  /** Raft's files hold everything up to the run's index, and have been flushed. */
  void recordReached(VoterRuns.Run run) throws IOException {
    if (run.index() > state.reachedIndex().orElse(0)) {
      store(
          new ClusterProperties(
              state.clusterIdentity(), OptionalLong.of(run.index()), runs.withOwn(run)));
      progress.setRaftIndex(run.index());
      retireJournal();
    } else if (!runs.equals(state.runs())) {
      store(new ClusterProperties(state.clusterIdentity(), state.reachedIndex(), runs));
    }
  }

  /** Truncates a torn tail off Raft's log, and returns whatever else is wrong with its files. */
  Optional<String> inspectRaft() throws IOException {
    ClusterIdentity clusterIdentity = state.clusterIdentity();
    if (clusterIdentity != null) {
      return raftFiles(clusterIdentity).inspect(state.reachedIndex());
    }
    return disk.exists(root.resolve(RAFT))
        ? Optional.of(root.resolve(FILE) + " has been lost")
        : Optional.empty();
  }

  private Optional<String> load() throws IOException {
    Path file = root.resolve(FILE);
    if (disk.exists(file)) {
      Optional<ClusterProperties> read = ClusterProperties.parse(disk.readAll(file), file);
      if (read.isEmpty()) {
        return Optional.of(file + " is damaged");
      }
      state = read.get();
      runs = state.runs();
    } else {
      hasJournal = disk.exists(journal);
    }
    if (state.reachedIndex().isPresent()) {
      retireJournal();
    }
    if (state.reachedIndex().orElse(0) < progress.raftIndex()) {
      return Optional.of(file + " is missing, or older than the data beside it");
    }
    return inspectRaft();
  }

  /**
   * After a crash at any step, either the damage is found again or the new id has not voted yet.
   */
  void resetWithNewFolderId(String damage) throws IOException {
    renewer.renewFolderId();
    retireJournal();
    hasJournal = false;
    Path aside = root.resolve(RAFT + ".damaged-" + System.currentTimeMillis());
    if (disk.exists(root.resolve(RAFT))) {
      disk.move(root.resolve(RAFT), aside);
      disk.syncDirectory(root);
      LOG.warn("{}. Its files are kept in {}", damage, aside);
    } else {
      LOG.warn("{}", damage);
    }
    LOG.warn("This node rejoins under a new folder id, and copies the metadata from the others");
    store(
        new ClusterProperties(
            state.clusterIdentity(),
            OptionalLong.empty(),
            new VoterRuns(List.of(), runs.others())));
    progress.setRaftIndex(0);
    progress.store();
  }

  private void retireJournal() throws IOException {
    if (disk.exists(journal)) {
      disk.move(journal, journal.resolveSibling(journal.getFileName() + ".retired"));
      disk.syncDirectory(root);
    }
  }

  private void store(ClusterProperties next) throws IOException {
    disk.replace(root.resolve(FILE), next.bytes());
    state = next;
    runs = next.runs();
  }
}
