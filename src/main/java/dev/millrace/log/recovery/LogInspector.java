package dev.millrace.log.recovery;

import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import dev.millrace.disk.ReadOnlyDisk;
import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.CheckpointFiles;
import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.format.LogSnapshot;
import dev.millrace.log.format.RecoveryPoint;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.log.format.SwapFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads every batch of a log's files and classifies faults as recovery would, without changing
 * anything. Backs {@code millrace log verify} and {@code dump}.
 */
public final class LogInspector {
  public interface Visitor extends SegmentVisitor {

    /** An oddity that loses no record. */
    void note(String note);
  }

  private static final Disk DISK = new ReadOnlyDisk();
  private static final Pattern SIDE_FILE =
      Pattern.compile(
          "checkpoint|snapshot|compacted|lock|reserve|.*\\.(index|start|fence|snapshot|journal|properties)");

  private final LogFolder folder;
  private final Visitor visitor;
  private final NavigableSet<Long> files;
  private final @Nullable SwapFiles swap;
  private final Map<Long, SegmentInfo> listed = new HashMap<>();
  private final NavigableSet<Long> bases;
  private final LeaderEpochHistory epochs;
  private final long startOffset;
  private final RecoveryPoint recoveryPoint;
  private final boolean recoveryPointUnknown;

  /** Whether a folder with these entries is a partition's. */
  public static boolean isLog(List<Path> entries) {
    return !LogFolder.offsetsIn(entries, LogFolder.SEGMENT).isEmpty()
        || entries.stream().anyMatch(entry -> entry.endsWith("checkpoint"));
  }

  /** Whether the name is that of a file which a broker keeps, and which holds no batches. */
  public static boolean isSideFile(Path file) {
    return SIDE_FILE.matcher(String.valueOf(file.getFileName())).matches();
  }

  public static void inspectFolder(Path path, Visitor visitor) throws IOException {
    List<Path> entries = DISK.list(path);
    if (!LogFolder.offsetsIn(entries, LogFolder.RESTART).isEmpty()) {
      visitor.note(path + " was being emptied, which the next start finishes");
      return;
    }
    var inspector = new LogInspector(new LogFolder(DISK, path), entries, visitor);
    if (inspector.recoveryPointUnknown && !inspector.files.isEmpty()) {
      visitor.note(path + " has no readable checkpoint, so it is not known what was flushed");
    }
    Long first = inspector.bases.floor(inspector.startOffset);
    for (long base : first == null ? inspector.bases : inspector.bases.tailSet(first, true)) {
      inspector.read(base);
    }
  }

  /**
   * A segment in its log's folder is checked against the checkpoint there. A copy elsewhere is
   * checked alone.
   */
  public static void inspectSegment(Path file, Visitor visitor) throws IOException {
    Path parent = file.getParent() == null ? Path.of("") : file.getParent();
    NavigableSet<Long> named = LogFolder.offsetsIn(List.of(file), LogFolder.SEGMENT);
    if (!named.isEmpty()) {
      var inspector = new LogInspector(new LogFolder(DISK, parent), DISK.list(parent), visitor);
      if (!inspector.recoveryPointUnknown) {
        inspector.read(named.first());
        return;
      }
    }
    try (DiskFile open = DISK.openExisting(file)) {
      new SegmentInspector(file, open, named.isEmpty() ? 0 : named.first(), visitor).readTail(true);
    }
  }

  private LogInspector(LogFolder folder, List<Path> entries, Visitor visitor) throws IOException {
    this.folder = folder;
    this.visitor = visitor;
    files = LogFolder.offsetsIn(entries, LogFolder.SEGMENT);
    swap = SwapFiles.find(folder, entries);
    if (swap != null) {
      files.subSet(swap.baseOffset(), swap.endOffset()).clear();
      files.add(swap.baseOffset());
    }
    CheckpointFiles.Saved saved = folder.checkpoints().read();
    // While a swap is unfinished, the snapshot may list the segments that it replaces.
    LogSnapshot snapshot = swap == null ? LogSnapshot.later(saved.recent(), saved.durable()) : null;
    recoveryPointUnknown = saved.checkpoint() == null && !folder.checkpoints().isNeverFlushed();
    startOffset =
        LogRecovery.findStartOffset(entries, saved, snapshot, files, recoveryPointUnknown);
    recoveryPoint = LogRecovery.findRecoveryPoint(startOffset, saved, snapshot, files);
    epochs = snapshot == null ? LeaderEpochHistory.EMPTY : snapshot.epochs();
    if (snapshot != null) {
      snapshot.segments().forEach(info -> listed.put(info.baseOffset(), info));
    }
    bases = new TreeSet<>(files);
    bases.addAll(listed.keySet());
    bases.add(recoveryPoint.segmentBase());
    bases.add(Math.min(startOffset, bases.first()));
  }

  private void read(long base) throws IOException {
    Path path = swap != null && swap.baseOffset() == base ? swap.committed() : folder.segment(base);
    Long nextBase = bases.higher(base);
    try (DiskFile file = files.contains(base) ? DISK.openExisting(path) : null) {
      var segment = new SegmentInspector(path, file, base, visitor);
      SegmentInfo info = listed.get(base);
      boolean rolled =
          nextBase != null && (base < recoveryPoint.segmentBase() || recoveryPointUnknown);
      if (file != null && info != null) {
        segment.readStored(info.end(), epochs, startOffset);
      }
      if (rolled && nextBase != null) {
        segment.readRolled(nextBase, startOffset);
        return;
      }
      if (base == recoveryPoint.segmentBase()) {
        BatchBoundary end = recoveryPoint.boundary();
        segment.readStored(end, LeaderEpochHistory.EMPTY, startOffset);
      }
      segment.readTail(recoveryPointUnknown);
      if (nextBase != null) {
        segment.expectToReach(nextBase);
      }
    }
  }
}
