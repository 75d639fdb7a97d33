package dev.millrace.log;

import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The worker's half of a flush.
 *
 * @param first whether the log has no checkpoint yet, so that its folder's own name may be new
 * @param durable whether the snapshot is also to be synced
 */
record FlushJob(
    LogFolder folder,
    List<Dirty> dirty,
    boolean newFiles,
    boolean first,
    Checkpoint checkpoint,
    @Nullable Snapshot snapshot,
    boolean durable) {

  record Dirty(Segment segment, boolean unsynced, List<Mark> marks) {}

  /** The data is durable. What was written about it may have failed, which costs only time. */
  record Outcome(boolean checkpointWritten, @Nullable IOException problem) {}

  Outcome run() throws IOException {
    syncData();
    IOException problem = null;
    boolean checkpointWritten = false;
    try {
      byte[] encoded = snapshot == null ? new byte[0] : snapshot.encode();
      if (first) {
        folder.checkpoints().writeFirst(checkpoint, encoded);
      } else {
        folder.checkpoints().write(checkpoint, encoded);
      }
      checkpointWritten = true;
      if (durable) {
        folder.checkpoints().writeDurable(encoded);
      }
      for (Dirty each : dirty) {
        if (!each.marks.isEmpty()) {
          folder.index(each.segment.baseOffset).append(each.marks);
        }
      }
    } catch (IOException failure) {
      problem = failure;
    }
    return new Outcome(checkpointWritten, problem);
  }

  private void syncData() throws IOException {
    for (Dirty each : dirty) {
      if (each.unsynced) {
        sync(each.segment);
      }
    }
    if (newFiles) {
      folder.sync();
    }
    if (first) {
      folder.disk().syncDirectory(Disk.folderOf(folder.path()));
    }
  }

  /** Pinning only now keeps a long queue of flushes from holding files open. */
  private void sync(Segment segment) throws IOException {
    SharedFile shared = SharedFile.pinIfOpen(segment);
    if (shared == null) {
      try (DiskFile file = folder.disk().openExisting(folder.segment(segment.baseOffset))) {
        file.sync();
      }
      return;
    }
    try {
      shared.file().sync();
    } finally {
      shared.release();
    }
  }
}
