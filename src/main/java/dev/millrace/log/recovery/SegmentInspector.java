package dev.millrace.log.recovery;

import dev.millrace.disk.DiskFile;
import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.recovery.UnreadableRange.Kind;
import dev.millrace.log.segment.BatchScanner;
import dev.millrace.log.segment.DamagedRange;
import dev.millrace.log.segment.FileWindow;
import dev.millrace.record.Batch;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Scans one segment for an inspection, and gives the cause of each unreadable range. */
final class SegmentInspector {
  private static final int CHECKSUM_BUFFER_BYTES = 64 << 10;
  private static final String ENDS_MID_BATCH = "the file ends in the middle of a batch";

  private final Path path;
  private final @Nullable DiskFile file;
  private final long size;
  private final SegmentVisitor visitor;
  private BatchBoundary at;
  private boolean torn;

  /** The file is null if it is missing. */
  SegmentInspector(Path path, @Nullable DiskFile file, long base, SegmentVisitor visitor)
      throws IOException {
    this.path = path;
    this.file = file;
    this.visitor = visitor;
    size = file == null ? 0 : file.size();
    at = new BatchBoundary(base, 0);
  }

  /**
   * Reads up to an end that is known to have been stored. Damage below the log start offset is not
   * reported.
   */
  void readStored(BatchBoundary end, LeaderEpochHistory epochs, long startOffset)
      throws IOException {
    if (at.offset() >= end.offset()) {
      return;
    }
    if (file == null) {
      if (end.offset() > startOffset) {
        report(Kind.DAMAGE, at, end.offset(), "the file is missing");
      }
      at = end;
      return;
    }
    var scanner = new BatchScanner(path, file, at, end, epochs);
    while (readValid(scanner)) {
      DamagedRange damage = scanner.skipDamage();
      if (damage.to().offset() > startOffset) {
        report(Kind.DAMAGE, damage.from(), damage.to().offset(), cause(file, damage.from()));
      }
    }
    at = scanner.after();
  }

  void readRolled(long nextBase, long startOffset) throws IOException {
    readStored(new BatchBoundary(nextBase, size), LeaderEpochHistory.EMPTY, startOffset);
    if (at.position() < size) {
      report(Kind.DAMAGE, at, nextBase, (size - at.position()) + " bytes follow the last batch");
    }
  }

  /** If the recovery point is unknown, only an unfinished batch at the very end counts as torn. */
  void readTail(boolean recoveryPointUnknown) throws IOException {
    if (file == null) {
      return;
    }
    var end = new BatchBoundary(BatchScanner.UNKNOWN_END, size);
    var scanner = new BatchScanner(path, file, at, end, LeaderEpochHistory.EMPTY);
    while (readValid(scanner)) {
      DamagedRange damage = scanner.skipDamage();
      String cause = cause(file, damage.from());
      if (recoveryPointUnknown && !(damage.to().equals(end) && cause.equals(ENDS_MID_BATCH))) {
        report(Kind.DAMAGE, damage.from(), damage.to().offset(), cause);
      } else if (!torn) {
        torn = true;
        report(Kind.TORN_TAIL, damage.from(), BatchScanner.UNKNOWN_END, cause);
      }
    }
    at = scanner.after();
  }

  /** For a segment that was rolled, but not flushed. */
  void expectToReach(long nextBase) {
    if (!torn && at.offset() < nextBase) {
      report(Kind.TORN_TAIL, at, BatchScanner.UNKNOWN_END, "it ends before the next one starts");
    }
  }

  /** Returns whether it stopped at damage. */
  private boolean readValid(BatchScanner scanner) throws IOException {
    BatchScanner.Step step = scanner.next();
    for (; step == BatchScanner.Step.BATCH; step = scanner.next()) {
      visitor.batch(path, scanner.before().position(), scanner.loadBatch());
    }
    return step == BatchScanner.Step.DAMAGE;
  }

  private String cause(DiskFile open, BatchBoundary from) throws IOException {
    long left = size - from.position();
    if (left < Batch.HEADER_BYTES) {
      return left > 0 ? ENDS_MID_BATCH : "the file is too short";
    }
    byte[] bytes = new byte[Batch.HEADER_BYTES];
    open.read(from.position(), ByteBuffer.wrap(bytes));
    Batch header = Batch.of(Unpooled.wrappedBuffer(bytes));
    if (header.magic() != Batch.MAGIC || header.size() < Batch.HEADER_BYTES) {
      return "no batch starts here";
    }
    if (header.size() > left) {
      return ENDS_MID_BATCH;
    }
    int checksum =
        new FileWindow(open, size, Unpooled.wrappedBuffer(new byte[CHECKSUM_BUFFER_BYTES]))
            .checksum(from.position() + Batch.CHECKED_FROM, from.position() + header.size());
    return checksum == header.storedChecksum()
        ? "the batch's offset or leader epoch does not fit the log around it"
        : "the batch does not match its checksum";
  }

  private void report(Kind kind, BatchBoundary from, long nextOffset, String cause) {
    OptionalLong next =
        nextOffset == BatchScanner.UNKNOWN_END ? OptionalLong.empty() : OptionalLong.of(nextOffset);
    visitor.unreadable(
        new UnreadableRange(kind, path, from.position(), from.offset(), next, cause));
  }
}
