package dev.millrace.log.flush;

import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import dev.millrace.log.format.Checkpoint;
import dev.millrace.log.format.IndexEntry;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.format.LogSnapshot;
import dev.millrace.log.segment.Segment;
import dev.millrace.log.segment.SharedFile;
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
    List<DirtySegment> dirty,
    boolean newFiles,
    boolean first,
    Checkpoint checkpoint,
    @Nullable LogSnapshot snapshot,
    boolean durable) {

  record DirtySegment(Segment segment, boolean needsFsync, List<IndexEntry> entries) {}

  /** The data is durable. What was written about it may have failed, which costs only time. */
  record Outcome(boolean checkpointWritten, @Nullable IOException problem) {}

  Outcome run() throws IOException {
    fsyncData();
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
      for (DirtySegment each : dirty) {
        if (!each.entries.isEmpty()) {
          folder.index(each.segment.baseOffset).append(each.entries);
        }
      }
    } catch (IOException failure) {
      problem = failure;
    }
    return new Outcome(checkpointWritten, problem);
  }

  private void fsyncData() throws IOException {
    for (DirtySegment each : dirty) {
      if (each.needsFsync) {
        fsync(each.segment);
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
  private void fsync(Segment segment) throws IOException {
    SharedFile shared = SharedFile.retainIfOpen(segment);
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
