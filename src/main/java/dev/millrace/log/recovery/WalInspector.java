package dev.millrace.log.recovery;

import dev.millrace.disk.ReadOnlyDisk;
import dev.millrace.log.recovery.UnreadableRange.Kind;
import dev.millrace.log.wal.WalEntry;
import dev.millrace.log.wal.WalReader;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;

/** Reads write-ahead log files as a start would, without changing anything. */
public final class WalInspector implements WalReader.Visitor {
  private final WalReader reader = new WalReader(new ReadOnlyDisk(), this);
  private final List<UnreadableRange> faults = new ArrayList<>();
  private long appendsInFile;

  private WalInspector() {}

  public static void inspect(List<Path> files, LogInspector.Visitor visitor) throws IOException {
    var inspector = new WalInspector();
    long appends = 0;
    for (Path file : files) {
      try {
        inspector.lastingFaultsOf(file).forEach(visitor::unreadable);
        appends += inspector.appendsInFile;
      } catch (NoSuchFileException deleted) {
        visitor.note(file + " has just been deleted by a running node");
      }
    }
    if (appends > 0) {
      visitor.note(
          "The write-ahead log has copies of "
              + appends
              + " appends. A start restores those that were made after their partition's last flush");
    }
  }

  @Override
  public void entry(Path file, WalEntry entry) {
    appendsInFile += entry.isConfirmation() ? 0 : 1;
  }

  @Override
  public void fault(Path file, int position, WalReader.Fault fault, String cause) {
    Kind kind = fault == WalReader.Fault.TORN_TAIL ? Kind.TORN_TAIL : Kind.DAMAGE;
    String explained =
        fault == WalReader.Fault.UNKNOWN_LOSS
            ? cause + ", so the node refuses to start until this file is moved out of its folder"
            : cause;
    faults.add(
        new UnreadableRange(
            kind, file, position, UnreadableRange.NO_OFFSET, OptionalLong.empty(), explained));
  }

  /** A running node that overtakes the read leaves what looks like a gap, but not twice. */
  private List<UnreadableRange> lastingFaultsOf(Path file) throws IOException {
    List<UnreadableRange> first = read(file);
    return first.isEmpty() ? first : read(file).stream().filter(first::contains).toList();
  }

  private List<UnreadableRange> read(Path file) throws IOException {
    faults.clear();
    appendsInFile = 0;
    reader.read(file);
    return List.copyOf(faults);
  }
}
