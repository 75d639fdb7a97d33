package dev.millrace.log.recovery;

import dev.millrace.disk.ReadOnlyDisk;
import dev.millrace.log.recovery.UnreadableRange.Kind;
import dev.millrace.log.wal.WalEntry;
import dev.millrace.log.wal.WalReader;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;

/** Reads write-ahead log files as a start would, without changing anything. */
public final class WalInspector implements WalReader.Visitor {
  private final LogInspector.Visitor visitor;
  private long appends;

  private WalInspector(LogInspector.Visitor visitor) {
    this.visitor = visitor;
  }

  public static void inspect(List<Path> files, LogInspector.Visitor visitor) throws IOException {
    var inspector = new WalInspector(visitor);
    var reader = new WalReader(new ReadOnlyDisk(), inspector);
    for (Path file : files) {
      try {
        reader.read(file);
      } catch (NoSuchFileException deleted) {
        visitor.note(file + " has just been deleted by a running node");
      }
    }
    if (inspector.appends > 0) {
      visitor.note(
          "The write-ahead log has copies of "
              + inspector.appends
              + " appends. The next start restores any that a segment lacks");
    }
  }

  @Override
  public void entry(Path file, WalEntry entry) {
    appends += entry.isConfirmation() ? 0 : 1;
  }

  @Override
  public void fault(Path file, int position, WalReader.Fault fault, String cause) {
    Kind kind = fault == WalReader.Fault.TORN_TAIL ? Kind.TORN_TAIL : Kind.DAMAGE;
    visitor.unreadable(
        new UnreadableRange(
            kind, file, position, UnreadableRange.NO_OFFSET, OptionalLong.empty(), cause));
  }
}
