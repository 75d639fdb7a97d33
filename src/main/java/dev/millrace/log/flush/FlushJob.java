package dev.millrace.log.flush;

import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.format.LogSnapshot;
import dev.millrace.log.segment.BatchScanner;
import dev.millrace.log.segment.DirtySegment;
import dev.millrace.log.segment.UnsyncedWrites;
import dev.millrace.log.state.PendingFlush;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.LongConsumer;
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

  Outcome run(LongConsumer syncNanos) throws IOException {
    long startNanos = System.nanoTime();
    fsyncData();
    syncNanos.accept(System.nanoTime() - startNanos);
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
        fsync(each);
      }
    }
    if (flush.folderDirty()) {
      folder.sync();
    }
    if (first) {
      Path topic = Disk.folderOf(folder.path());
      folder.disk().syncDirectory(topic);
      // The run that made the topic's folder may have been killed before it synced the name.
      folder.disk().syncDirectory(Disk.folderOf(topic));
    }
  }

  /** Retains the file only here, so that a long queue of flushes holds no files open. */
  private void fsync(DirtySegment dirty) throws IOException {
    UnsyncedWrites writes = dirty.writes();
    if (writes != null && writes.handle().tryRetain()) {
      try {
        writes.handle().file().sync();
      } finally {
        writes.handle().release();
      }
      return;
    }
    Path path = folder.segment(dirty.segment().baseOffset());
    try (DiskFile file = folder.disk().openExisting(path)) {
      if (writes != null) {
        writeAgain(path, file, writes.from(), dirty.end());
      }
      file.sync();
    }
  }

  /**
   * The handle that wrote these batches has been closed, and Linux may since have failed to write
   * them back, and forgotten that. Either it still has the pages, or the checksums show their loss.
   */
  private static void writeAgain(Path path, DiskFile file, BatchBoundary from, BatchBoundary end)
      throws IOException {
    file.writeAgain(from.position(), end.position());
    var scanner = new BatchScanner(path, file, from, end, LeaderEpochHistory.EMPTY);
    for (var step = scanner.next(); step != BatchScanner.Step.END; step = scanner.next()) {
      if (step == BatchScanner.Step.DAMAGE) {
        throw new IOException(
            path + " has lost what was written to it at byte " + scanner.before().position());
      }
    }
  }
}
