package dev.millrace.metadata.progress;

import dev.millrace.disk.Disk;
import dev.millrace.model.PartitionId;
import dev.millrace.model.RateLimitedLog;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * How far this node's replicas and its metadata have come. What is stored may lag, but is never
 * ahead, so whatever falls short of it has lost something. No write waits for it.
 *
 * <p>Thread-safe. The synchronized methods block on the disk, and the others never do.
 */
public final class NodeProgress {
  private static final Logger LOG = LoggerFactory.getLogger(NodeProgress.class);

  private final ProgressFiles files;
  private final Path folder;
  private final long startedFrom;
  private final RateLimitedLog warnings = new RateLimitedLog(LOG);
  private final Map<PartitionId, ReplicaMark> replicas;
  private final AtomicBoolean haveReplicasChanged = new AtomicBoolean();
  private volatile boolean hasMetadataChanged;
  private volatile NodeMark mark = NodeMark.NONE;

  /** As last written, or about to be. Its number always goes with its replicas. */
  private ProgressFiles.Contents contents;

  private NodeProgress(ProgressFiles files, Path folder) throws IOException {
    this.files = files;
    this.folder = folder;
    contents = files.read();
    startedFrom = contents.number();
    replicas = new ConcurrentHashMap<>(contents.replicas());
  }

  /** Blocks, and writes nothing. */
  public static NodeProgress open(Disk disk, Path dataFolder) throws IOException {
    return new NodeProgress(new ProgressFiles(disk, dataFolder), dataFolder);
  }

  /** The number of the mark that the folder had when it was opened. */
  public long startedFrom() {
    return startedFrom;
  }

  /** The latest that this process has made durable, in both copies. */
  public NodeMark mark() {
    return mark;
  }

  /**
   * Call once this incarnation is registered, and before any log is opened. Until the first {@link
   * #store} after it the number stays, so an old copy is recognised however often it starts.
   *
   * @param expected this node's mark in the metadata
   * @param assigned the partitions that this node has a replica of
   */
  public synchronized void onRegistered(
      long metadataVersion, NodeMark expected, Set<PartitionId> assigned) {
    replicas.keySet().retainAll(assigned);
    if (startedFrom < expected.number()) {
      LOG.warn(
          "{} is new, or older than what this node has had. Its replicas count as incomplete until"
              + " they are in sync",
          folder);
      assigned.forEach(id -> replicas.put(id, markOf(id).as(ReplicaMark.Kind.INCOMPLETE)));
    }
    // Far past every earlier incarnation's, so that a folder that this one replaces is old too.
    long number = Math.max(metadataVersion << Integer.SIZE, expected.number());
    takeReplicas(Math.max(number, contents.number()) + 1);
    haveReplicasChanged.set(true);
  }

  public ReplicaMark markOf(PartitionId partition) {
    return replicas.getOrDefault(partition, ReplicaMark.NONE);
  }

  public void update(PartitionId partition, ReplicaMark latest) {
    if (!latest.equals(markOf(partition))) {
      replicas.compute(partition, (id, before) -> latest.equals(ReplicaMark.NONE) ? null : latest);
      haveReplicasChanged.set(true);
    }
  }

  public boolean needsStore() {
    return haveReplicasChanged.get() || hasMetadataChanged;
  }

  /** Returns whether all that came before the call is durable. A failure is logged. */
  public synchronized boolean store() {
    boolean isNewMark = haveReplicasChanged.getAndSet(false);
    if (isNewMark) {
      takeReplicas(contents.number() + 1);
    } else if (!hasMetadataChanged) {
      return true;
    }
    try {
      files.write(contents);
    } catch (IOException e) {
      haveReplicasChanged.compareAndSet(false, isNewMark);
      warnings.warn("This node's progress cannot be stored in " + folder + ": " + e.getMessage());
      return false;
    }
    hasMetadataChanged = false;
    if (isNewMark) {
      long highest =
          contents.replicas().values().stream().mapToLong(ReplicaMark::offset).max().orElse(0);
      mark = new NodeMark(contents.number(), highest);
    }
    return true;
  }

  /** The version that a single node's journal has held. */
  public synchronized long journalVersion() {
    return contents.journalVersion();
  }

  /** The index that Raft's files have held. */
  public synchronized long raftIndex() {
    return contents.raftIndex();
  }

  /** Call once the version is durable, and before anything can rely on it. */
  public synchronized void setJournalVersion(long version) {
    setMetadata(version, contents.raftIndex());
  }

  /** Call once the index is durable. */
  public synchronized void setRaftIndex(long index) {
    setMetadata(contents.journalVersion(), index);
  }

  private void setMetadata(long journalVersion, long raftIndex) {
    contents =
        new ProgressFiles.Contents(
            contents.number(), journalVersion, raftIndex, contents.replicas());
    hasMetadataChanged = true;
    try {
      files.writeWithoutSync(contents);
    } catch (IOException e) {
      LOG.debug("The next store will try again", e);
    }
  }

  private void takeReplicas(long number) {
    contents =
        new ProgressFiles.Contents(
            number, contents.journalVersion(), contents.raftIndex(), new HashMap<>(replicas));
  }
}
