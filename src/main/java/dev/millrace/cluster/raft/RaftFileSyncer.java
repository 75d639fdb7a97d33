package dev.millrace.cluster.raft;

import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;

/**
 * Makes durable what Ratis does not. It fsyncs its vote, its voters and its log's entries, but
 * never a folder after it creates, renames or deletes a file, nor a snapshot that it receives.
 * Every method blocks, and any thread may call.
 */
final class RaftFileSyncer {
  private final RaftFiles files;
  private final Disk disk;

  RaftFileSyncer(RaftFiles files) {
    this.files = files;
    disk = files.disk();
  }

  /**
   * Ratis takes all that it finds for durable, though a kill or a failed fsync may have left it.
   */
  void beforeStart() throws IOException {
    disk.createDirectoriesDurably(files.current());
    for (Path folder : List.of(files.current(), files.snapshots())) {
      rewriteFilesIn(folder);
    }
    syncAllFolders();
    disk.syncDirectory(files.root());
  }

  /** The folder of the vote, the voters and the log's segments. */
  void syncCurrentFolder() throws IOException {
    disk.syncDirectory(files.current());
  }

  void syncAllFolders() throws IOException {
    syncCurrentFolder();
    if (disk.exists(files.snapshots())) {
      disk.syncDirectory(files.snapshots());
    }
    disk.syncDirectory(Disk.folderOf(files.current()));
  }

  /** Call it before the snapshot replaces the last one and the log. */
  void syncReceivedSnapshot() throws IOException {
    for (Path folder : files.list(files.incomingSnapshots())) {
      rewriteFilesIn(folder);
      disk.syncDirectory(folder);
    }
  }

  /**
   * Ratis only logs a failure to store the voters. And two of its threads can store them at once,
   * through the same temporary file, when a node gets a snapshot while it applies entries.
   */
  synchronized void storeVoters(LogEntryProto entry) throws IOException {
    Path staged = files.current().resolve("voters.new");
    disk.replace(staged, entry.toByteArray());
    disk.move(staged, files.voters());
    syncCurrentFolder();
  }

  /**
   * Writes each file over itself, which needs no room. An fsync alone could succeed after Linux has
   * failed to write the file's pages, and has forgotten that.
   */
  private void rewriteFilesIn(Path folder) throws IOException {
    for (Path path : files.list(folder)) {
      byte[] contents = disk.readAll(path);
      try (DiskFile file = disk.openExisting(path)) {
        file.write(0, ByteBuffer.wrap(contents));
        file.sync();
      }
    }
  }
}
