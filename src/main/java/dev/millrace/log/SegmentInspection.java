package dev.millrace.log;

import dev.millrace.disk.DiskFile;
import dev.millrace.log.Finding.Kind;
import dev.millrace.record.Batch;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Walks one segment for an {@link Inspection}, stretch by stretch, and says why it cannot. */
final class SegmentInspection {
  private static final int CHECKSUM_BUFFER_BYTES = 64 << 10;
  private static final String CUT_SHORT = "the file ends in the middle of a batch";

  private final Path path;
  private final @Nullable DiskFile file;
  private final long size;
  private final Inspection.Visitor visitor;
  private Boundary at;
  private boolean torn;

  /** The file is null if it is missing. */
  SegmentInspection(Path path, @Nullable DiskFile file, long base, Inspection.Visitor visitor)
      throws IOException {
    this.path = path;
    this.file = file;
    this.visitor = visitor;
    size = file == null ? 0 : file.size();
    at = new Boundary(base, 0);
  }

  /** Up to an end that is known to have been stored. Offsets below the start are not missed. */
  void readStored(Boundary end, EpochHistory epochs, long startOffset) throws IOException {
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
    while (readSound(scanner)) {
      Damage damage = scanner.skipDamage();
      if (damage.to().offset() > startOffset) {
        report(Kind.DAMAGE, damage.from(), damage.to().offset(), cause(file, damage.from()));
      }
    }
    at = scanner.after();
  }

  void readSealed(long nextBase, long startOffset) throws IOException {
    readStored(new Boundary(nextBase, size), EpochHistory.EMPTY, startOffset);
    if (at.position() < size) {
      report(Kind.DAMAGE, at, nextBase, (size - at.position()) + " bytes follow the last batch");
    }
  }

  /** If it is not known what was flushed, only an unfinished batch at the very end is torn. */
  void readTail(boolean flushedUnknown) throws IOException {
    if (file == null) {
      return;
    }
    var end = new Boundary(BatchScanner.UNKNOWN_END, size);
    var scanner = new BatchScanner(path, file, at, end, EpochHistory.EMPTY);
    while (readSound(scanner)) {
      Damage damage = scanner.skipDamage();
      String cause = cause(file, damage.from());
      if (flushedUnknown && !(damage.to().equals(end) && cause.equals(CUT_SHORT))) {
        report(Kind.DAMAGE, damage.from(), damage.to().offset(), cause);
      } else if (!torn) {
        torn = true;
        report(Kind.TORN_TAIL, damage.from(), BatchScanner.UNKNOWN_END, cause);
      }
    }
    at = scanner.after();
  }

  /** For a segment that was ended, but not flushed. */
  void expectToReach(long nextBase) {
    if (!torn && at.offset() < nextBase) {
      report(Kind.TORN_TAIL, at, BatchScanner.UNKNOWN_END, "it ends before the next one starts");
    }
  }

  /** Returns whether it stopped at damage. */
  private boolean readSound(BatchScanner scanner) throws IOException {
    BatchScanner.Step step = scanner.next();
    for (; step == BatchScanner.Step.BATCH; step = scanner.next()) {
      visitor.batch(path, scanner.before().position(), scanner.loadBatch());
    }
    return step == BatchScanner.Step.DAMAGE;
  }

  private String cause(DiskFile open, Boundary from) throws IOException {
    long left = size - from.position();
    if (left < Batch.HEADER_BYTES) {
      return left > 0 ? CUT_SHORT : "the file is too short";
    }
    byte[] bytes = new byte[Batch.HEADER_BYTES];
    open.read(from.position(), ByteBuffer.wrap(bytes));
    Batch header = Batch.of(Unpooled.wrappedBuffer(bytes));
    if (header.magic() != Batch.MAGIC || header.size() < Batch.HEADER_BYTES) {
      return "no batch starts here";
    }
    if (header.size() > left) {
      return CUT_SHORT;
    }
    int checksum =
        new FileWindow(open, size, Unpooled.wrappedBuffer(new byte[CHECKSUM_BUFFER_BYTES]))
            .checksum(from.position() + Batch.CHECKED_FROM, from.position() + header.size());
    return checksum == header.storedChecksum()
        ? "the batch's offset or leader epoch does not fit the log around it"
        : "the batch does not match its checksum";
  }

  private void report(Kind kind, Boundary from, long nextOffset, String cause) {
    OptionalLong next =
        nextOffset == BatchScanner.UNKNOWN_END ? OptionalLong.empty() : OptionalLong.of(nextOffset);
    visitor.finding(new Finding(kind, path, from.position(), from.offset(), next, cause));
  }
}
