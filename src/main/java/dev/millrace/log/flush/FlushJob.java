package dev.millrace.log.flush;

import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.format.LogSnapshot;
import dev.millrace.log.segment.DirtySegment;
import dev.millrace.log.segment.Segment;
import dev.millrace.log.segment.SharedFile;
import dev.millrace.log.state.PendingFlush;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The part of a flush that runs on a worker: fsyncs the segments, and then writes the checkpoint,
 * the snapshot and the index entries, which may describe only durable bytes.
 *
 * @param first whether the log has no checkpoint yet, so that the folder's own name may be new
 * @param durableSnapshot whether to fsync the snapshot too
 */
record FlushJob(
    LogFolder folder,
    PendingFlush flush,
    boolean first,
    @Nullable LogSnapshot snapshot,
    boolean durableSnapshot) {
  /**
   * The segments are durable.
   *
   * @param writeFailure from writing any of the other files, which only makes recovery slower
   */
  record Outcome(boolean checkpointWritten, @Nullable IOException writeFailure) {}

  Outcome run() throws IOException {
    fsyncData();
    IOException writeFailure = null;
    boolean checkpointWritten = false;
    try {
      byte[] encoded = snapshot == null ? new byte[0] : snapshot.encode();
      if (first) {
        folder.checkpoints().writeFirst(flush.checkpoint(), encoded);
      } else {
        folder.checkpoints().write(flush.checkpoint(), encoded);
      }
      checkpointWritten = true;
      if (durableSnapshot) {
        folder.checkpoints().writeDurable(encoded);
      }
      for (DirtySegment each : flush.segments()) {
        if (!each.indexEntries().isEmpty()) {
          folder.index(each.segment().baseOffset()).append(each.indexEntries());
        }
      }
    } catch (IOException failure) {
      writeFailure = failure;
    }
    return new Outcome(checkpointWritten, writeFailure);
  }

  private void fsyncData() throws IOException {
    for (DirtySegment each : flush.segments()) {
      if (each.needsFsync()) {
        fsync(each.segment());
      }
    }
    if (flush.folderDirty()) {
      folder.sync();
    }
    if (first) {
      folder.disk().syncDirectory(Disk.folderOf(folder.path()));
    }
  }

  /** Retains the file only here, so that a long queue of flushes holds no files open. */
  private void fsync(Segment segment) throws IOException {
    SharedFile shared = segment.retainFileIfOpen();
    if (shared == null) {
      try (DiskFile file = folder.disk().openExisting(folder.segment(segment.baseOffset()))) {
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
