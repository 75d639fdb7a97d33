package dev.millrace.cluster.raft;

import dev.millrace.disk.Disk;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.store.MetadataChangeCodec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftConfigurationProto;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftGroupMemberId;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.FileInfo;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.StateMachineStorage;
import org.apache.ratis.statemachine.TransactionContext;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.apache.ratis.statemachine.impl.SimpleStateMachineStorage;
import org.apache.ratis.statemachine.impl.SingleFileSnapshotInfo;
import org.apache.ratis.util.LifeCycle.State;
import org.apache.ratis.util.MD5FileUtil;
import org.apache.ratis.util.function.CheckedRunnable;
import org.jspecify.annotations.Nullable;

/**
 * Applies committed entries to the node's view, and keeps snapshots of it. Ratis's notifications
 * are also the moments to sync its files.
 */
final class MetadataStateMachine extends BaseStateMachine {
  /** The reply to an entry that the view took. Any other reply means that it was stale. */
  static final Message APPLIED = Message.valueOf("applied");

  /** The index of a single node's metadata in the log of the cluster that grows from it. */
  private static final TermIndex INITIAL_SNAPSHOT_INDEX = TermIndex.valueOf(0, 1);

  private final SimpleStateMachineStorage snapshots = new SimpleStateMachineStorage();
  private final Disk disk;
  private final RaftFileSyncer syncer;
  private final MetadataView view;
  private final Optional<Metadata> initialSnapshot;
  private final Runnable onLeaderChange;
  private volatile boolean hasLogFailed;
  private volatile @Nullable RuntimeException unreadable;

  MetadataStateMachine(
      RaftFiles files,
      MetadataView view,
      Optional<Metadata> initialSnapshot,
      Runnable onLeaderChange) {
    disk = files.disk();
    syncer = new RaftFileSyncer(files);
    this.view = view;
    this.initialSnapshot = initialSnapshot;
    this.onLeaderChange = onLeaderChange;
  }

  RaftFileSyncer syncer() {
    return syncer;
  }

  /** After one failed write, Ratis's log refuses all others until it is opened again. */
  boolean hasLogFailed() {
    return hasLogFailed;
  }

  /** Why a committed entry or snapshot could not be applied, which no retry will cure. */
  Optional<RuntimeException> unreadable() {
    return Optional.ofNullable(unreadable);
  }

  @Override
  public void initialize(RaftServer server, RaftGroupId group, RaftStorage storage)
      throws IOException {
    super.initialize(server, group, storage);
    getLifeCycle().transition(State.STARTING);
    snapshots.init(storage);
    if (initialSnapshot.isPresent() && snapshots.getLatestSnapshot() == null) {
      store(INITIAL_SNAPSHOT_INDEX, initialSnapshot.get());
    }
    restore();
    getLifeCycle().transition(State.RUNNING);
  }

  /** Ratis is about to put the leader's snapshot in place, and then calls {@link #reinitialize}. */
  @Override
  public void pause() {
    syncOrFail(syncer::syncReceivedSnapshot);
    if (getLifeCycle().compareAndTransition(State.RUNNING, State.PAUSING)) {
      getLifeCycle().transition(State.PAUSED);
    }
  }

  @Override
  public void reinitialize() throws IOException {
    getLifeCycle().transition(State.STARTING);
    restore();
    getLifeCycle().transition(State.RUNNING);
  }

  @Override
  public StateMachineStorage getStateMachineStorage() {
    return snapshots;
  }

  @Override
  public CompletableFuture<Message> applyTransaction(TransactionContext transaction) {
    LogEntryProto entry = transaction.getLogEntry();
    boolean applied;
    try {
      byte[] changes = entry.getStateMachineLogEntry().getLogData().toByteArray();
      applied = view.apply(MetadataChangeCodec.decode(changes));
    } catch (RuntimeException e) {
      unreadable = e;
      throw e;
    }
    updateLastAppliedTermIndex(entry.getTerm(), entry.getIndex());
    return CompletableFuture.completedFuture(applied ? APPLIED : Message.EMPTY);
  }

  @Override
  public long takeSnapshot() throws IOException {
    TermIndex last = getLastAppliedTermIndex();
    store(last, view.current());
    return last.getIndex();
  }

  /** Ratis waits for this before it counts entries as flushed, which may be in a new segment. */
  @Override
  public CompletableFuture<Void> flush(long index) {
    try {
      syncer.syncCurrentFolder();
      return CompletableFuture.completedFuture(null);
    } catch (IOException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /** A new leader sends nothing before this returns, so its vote for itself is durable by then. */
  @Override
  public void notifyLeaderChanged(RaftGroupMemberId self, RaftPeerId leader) {
    syncOrFail(syncer::syncCurrentFolder);
    onLeaderChange.run();
  }

  @Override
  public void notifyConfigurationChanged(long term, long index, RaftConfigurationProto voters) {
    var entry =
        LogEntryProto.newBuilder().setTerm(term).setIndex(index).setConfigurationEntry(voters);
    syncOrFail(() -> syncer.storeVoters(entry.build()));
  }

  @Override
  public void notifyLeaderReady() {
    onLeaderChange.run();
  }

  @Override
  public void notifyLogFailed(Throwable cause, LogEntryProto entry) {
    hasLogFailed = true;
  }

  /** A failure also has this server replaced by a new one. */
  private void syncOrFail(CheckedRunnable<IOException> sync) {
    try {
      sync.run();
    } catch (IOException e) {
      hasLogFailed = true;
      throw new UncheckedIOException(e);
    }
  }

  private void store(TermIndex last, Metadata metadata) throws IOException {
    Path file = snapshots.getSnapshotFile(last.getTerm(), last.getIndex()).toPath();
    disk.replace(file, RaftSnapshotFile.encode(MetadataChangeCodec.encode(metadata.snapshot())));
    // Ratis sends, prefers and cleans up snapshots by this second checksum.
    var digest = MD5FileUtil.computeMd5ForFile(file.toFile());
    MD5FileUtil.saveMD5File(file.toFile(), digest);
    disk.syncDirectory(Disk.folderOf(file));
    snapshots.updateLatestSnapshot(new SingleFileSnapshotInfo(new FileInfo(file, digest), last));
  }

  private void restore() throws IOException {
    SingleFileSnapshotInfo latest = snapshots.loadLatestSnapshot();
    if (latest == null) {
      return;
    }
    Path file = latest.getFile().getPath();
    syncer.syncAllFolders();
    try {
      byte[] changes = RaftSnapshotFile.decode(disk.readAll(file), file);
      Metadata stored = Metadata.EMPTY.after(MetadataChangeCodec.decode(changes));
      // When Raft restarts within one incarnation of the node, the view is ahead, and must not go
      // back.
      if (stored.version() >= view.current().version()) {
        view.publish(stored);
      }
    } catch (RuntimeException e) {
      unreadable = e;
      throw e;
    }
    setLastAppliedTermIndex(latest.getTermIndex());
  }
}
