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
 * Puts a draft in the place of the segments that it was made from. All that needs room comes before
 * one rename, which decides. Whatever follows that can be done again, so recovery finishes it.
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

  /** The swap that was decided and not finished, if there is one. */
  public static @Nullable SwapFiles find(LogFolder folder, List<Path> entries) {
    for (Path entry : entries) {
      Matcher name = COMMITTED.matcher(String.valueOf(entry.getFileName()));
      if (name.matches()) {
        return new SwapFiles(folder, Long.parseLong(name.group(1)), Long.parseLong(name.group(2)));
      }
    }
    return null;
  }

  /** Finishes a swap that was decided, or drops one that was not. Says whether there was any. */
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

  /** If this fails, the log is as it was. The snapshot is of the log as it will be. */
  public void commit(Checkpoint checkpoint, LogSnapshot snapshot) throws IOException {
    try (DiskFile file = folder.disk().open(draftSnapshot(folder))) {
      file.truncate(0);
      file.write(0, ByteBuffer.wrap(snapshot.encode()));
      file.sync();
    }
    // This syncs the drafts' names, and drops the recent snapshot, which lists the old segments.
    folder.checkpoints().rewind(checkpoint, false);
    folder.disk().move(draft(folder), committed());
  }

  public void finish() throws IOException {
    Disk disk = folder.disk();
    folder.sync();
    // Deleting comes first, because some file systems need room even for a rename.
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
