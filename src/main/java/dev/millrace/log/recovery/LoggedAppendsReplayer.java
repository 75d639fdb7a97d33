package dev.millrace.log.recovery;

import dev.millrace.disk.DiskFile;
import dev.millrace.log.format.Checkpoint;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.format.RecoveryPoint;
import dev.millrace.log.recovery.LoggedAppends.Append;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;

/** Writes one log's appends from the write-ahead log into its segments, and syncs those. */
record LoggedAppendsReplayer(LogFolder folder, Map<Path, DiskFile> walFiles) {
  private static final int WRITE_BYTES = 256 << 10;

  void replay(long token, LoggedAppends logged, long nowMs) throws IOException {
    if (!folder.hasFencingToken(token)) {
      return;
    }
    Checkpoint checkpoint = folder.checkpoints().read().checkpoint();
    RecoveryPoint flushed =
        checkpoint == null ? RecoveryPoint.startOf(0) : checkpoint.recoveryPoint();
    RecoveryPoint confirmed = flushed.max(logged.confirmed());
    SortedMap<Long, List<Append>> segments = logged.after(flushed);
    if (!confirmed.equals(flushed)) {
      // Their entries may all be in a damaged group, and their bytes only in the page cache.
      segments.putIfAbsent(flushed.segmentBase(), List.of());
      segments.putIfAbsent(confirmed.segmentBase(), List.of());
    }
    for (Map.Entry<Long, List<Append>> segment : segments.entrySet()) {
      Path path = folder.segment(segment.getKey());
      if (folder.disk().exists(path)) {
        try (DiskFile file = folder.disk().openExisting(path)) {
          copy(segment.getValue(), file);
          file.sync();
        }
      }
    }
    // Below this point recovery takes what it cannot read for damage, and not for a torn tail.
    if (checkpoint != null && !confirmed.equals(flushed)) {
      folder.checkpoints().overwrite(new Checkpoint(confirmed, checkpoint.startOffset(), nowMs));
    }
  }

  /** Adjacent appends share a write. */
  private void copy(List<Append> appends, DiskFile segment) throws IOException {
    for (int from = 0, to; from < appends.size(); from = to) {
      long position = appends.get(from).position();
      int length = 0;
      for (to = from;
          to < appends.size()
              && length < WRITE_BYTES
              && appends.get(to).position() == position + length;
          to++) {
        length += appends.get(to).length();
      }
      ByteBuffer bytes = ByteBuffer.allocate(length);
      for (Append append : appends.subList(from, to)) {
        DiskFile walFile = Objects.requireNonNull(walFiles.get(append.walFile()));
        walFile.read(append.bytesAt(), bytes.limit(bytes.position() + append.length()));
      }
      segment.write(position, bytes.flip());
    }
  }
}
