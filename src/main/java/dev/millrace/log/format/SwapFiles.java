package dev.millrace.log.format;

import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The files of a swap, which replaces segments with the draft compacted from them. Everything that
 * needs disk space comes before one rename, which commits the swap. The steps after the rename are
 * idempotent, so recovery can finish them.
 */
public record SwapFiles(LogFolder folder, long baseOffset, long endOffset) {
  private static final Pattern COMMITTED =
      Pattern.compile("(0[0-8][0-9]{18})-(0[0-8][0-9]{18})\\.swap");

  public static Path draft(LogFolder folder) {
    return folder.path().resolve("draft");
  }

  public static void discardDraft(LogFolder folder) throws IOException {
    folder.disk().delete(draft(folder));
    folder.disk().delete(draftSnapshot(folder));
  }

  /** The swap that was committed and not finished, if there is one. */
  public static @Nullable SwapFiles find(LogFolder folder, List<Path> entries) {
    for (Path entry : entries) {
      Matcher name = COMMITTED.matcher(String.valueOf(entry.getFileName()));
      if (name.matches()) {
        return new SwapFiles(folder, Long.parseLong(name.group(1)), Long.parseLong(name.group(2)));
      }
    }
    return null;
  }

  /**
   * Finishes a committed swap, or discards an uncommitted one. Returns whether there was either.
   */
  public static boolean recover(LogFolder folder, List<Path> entries) throws IOException {
    SwapFiles committed = find(folder, entries);
    if (committed != null) {
      committed.finish();
      return true;
    }
    if (!entries.contains(draft(folder)) && !entries.contains(draftSnapshot(folder))) {
      return false;
    }
    discardDraft(folder);
    return true;
  }

  /** If this fails, the log is unchanged. The snapshot describes the log after the swap. */
  public void commit(Checkpoint checkpoint, LogSnapshot snapshot) throws IOException {
    try (DiskFile file = folder.disk().open(draftSnapshot(folder))) {
      file.truncate(0);
      file.write(0, ByteBuffer.wrap(snapshot.encode()));
      file.sync();
    }
    // This fsyncs the drafts' names, and drops the recent snapshot, which lists the old segments.
    folder.checkpoints().rewind(checkpoint, false);
    folder.disk().move(draft(folder), committed());
  }

  public void finish() throws IOException {
    Disk disk = folder.disk();
    folder.sync();
    // Delete first, because some file systems need space even for a rename.
    for (long base :
        LogFolder.offsetsIn(disk.list(folder.path()), LogFolder.SEGMENT)
            .subSet(baseOffset, endOffset)) {
      folder.deleteSegment(base);
    }
    if (disk.exists(draftSnapshot(folder))) {
      folder.checkpoints().adoptDurable(draftSnapshot(folder));
    }
    folder.sync();
    disk.move(committed(), folder.segment(baseOffset));
    folder.sync();
  }

  public Path committed() {
    return folder
        .path()
        .resolve(String.format(Locale.ROOT, "%020d-%020d.swap", baseOffset, endOffset));
  }

  private static Path draftSnapshot(LogFolder folder) {
    return folder.path().resolve("draft.snapshot");
  }
}
