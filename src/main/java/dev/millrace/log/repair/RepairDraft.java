package dev.millrace.log.repair;

import dev.millrace.disk.DiskFile;
import dev.millrace.log.compaction.DraftWriter;
import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.log.segment.DamagedRange;
import dev.millrace.log.segment.DamagedSegmentException;
import dev.millrace.log.segment.IncrementalScanner;
import dev.millrace.log.segment.Segment;
import dev.millrace.record.Batch;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Builds the draft of a repaired segment on workers: its sound batches, and in between the other
 * replicas' copies of the damaged ones. What no replica has stays damaged.
 */
final class RepairDraft {
  private static final int STEP_BYTES = 1 << 20;

  private final LogFolder folder;
  private final SegmentInfo source;
  private final LeaderEpochHistory epochs;
  private final DraftWriter draft;
  private final List<DamagedRange> remaining = new ArrayList<>();

  /** The headers of the copied batches that start an epoch which the history lacks there. */
  private final List<Batch> restoredEpochs = new ArrayList<>();

  private LeaderEpochHistory repairedEpochs;
  private IncrementalScanner scanner;
  private long sourcesCompactedOffset = Long.MAX_VALUE;
  private long emptyOffsets;

  RepairDraft(LogFolder folder, SegmentInfo source, LeaderEpochHistory epochs) {
    this.folder = folder;
    this.source = source;
    this.epochs = epochs;
    repairedEpochs = epochs;
    draft = new DraftWriter(folder, source.baseOffset());
    scanner = new IncrementalScanner(folder, List.of(source), epochs, source.baseOffset());
  }

  long endOffset() {
    return draft.end().offset();
  }

  boolean isComplete() {
    return endOffset() >= source.endOffset();
  }

  /**
   * Copies some of the segment's own batches. Returns the damage that follows them, if any does.
   */
  Optional<DamagedRange> copySound() throws IOException {
    return draft.step(
        () -> {
          try {
            if (!scanner.step(STEP_BYTES, this::add)) {
              draft.requireEnd(source.endOffset());
            }
            return Optional.empty();
          } catch (DamagedSegmentException met) {
            long next = met.damage().to().offset();
            scanner = new IncrementalScanner(folder, List.of(source), epochs, next);
            return Optional.of(met.damage());
          }
        });
  }

  /** Adds another replica's batches from this offset on. The offsets before it stay damaged. */
  boolean addCopy(long offset, RepairData data) throws IOException {
    sourcesCompactedOffset = Math.min(sourcesCompactedOffset, data.compactedOffset());
    ByteBuf rest = data.batches();
    return draft.step(
        () -> {
          if (offset > endOffset()) {
            markDamaged(Batch.of(rest).baseOffset());
          }
          for (; rest.isReadable(); rest.skipBytes(Batch.of(rest).size())) {
            Batch batch = Batch.of(rest);
            if (!repairedEpochs
                .at(batch.baseOffset())
                .equals(OptionalInt.of(batch.leaderEpoch()))) {
              repairedEpochs = repairedEpochs.withRestored(batch);
              restoredEpochs.add(batch.copyOfHeader());
            }
            emptyOffsets += batch.nextOffset() - endOffset() - batch.recordCount();
            draft.add(batch);
          }
          return true;
        });
  }

  /** Leaves the rest of this range damaged. If none of it was repaired, its bytes are kept. */
  boolean keepDamage(DamagedRange range) throws IOException {
    return draft.step(
        () -> {
          BatchBoundary from = draft.end();
          if (from.offset() == range.from().offset() && folder.disk().exists(range.file())) {
            copyDamaged(range);
          }
          if (draft.end().equals(from)) {
            markDamaged(range.to().offset());
          } else {
            remaining.add(new DamagedRange(range.file(), from, draft.end()));
          }
          return true;
        });
  }

  /** The damage that the draft still has. */
  List<DamagedRange> remaining() {
    return remaining;
  }

  /** How many damaged offsets the copies have no record for. */
  long emptyOffsets() {
    return emptyOffsets;
  }

  List<Batch> restoredEpochs() {
    return restoredEpochs;
  }

  /** The least that any replica that was copied from had been compacted. */
  long sourcesCompactedOffset() {
    return sourcesCompactedOffset;
  }

  Segment result() throws IOException {
    draft.requireEnd(source.endOffset());
    return draft.result(List.of(source));
  }

  private boolean add(Batch batch) throws IOException {
    draft.add(batch);
    return true;
  }

  /**
   * Without bytes in their place, missing offsets would pass for a gap that compaction has left.
   */
  private void markDamaged(long toOffset) throws IOException {
    BatchBoundary from = draft.end();
    if (toOffset > from.offset()) {
      draft.addDamaged(Unpooled.wrappedBuffer(new byte[Batch.HEADER_BYTES]), toOffset);
      remaining.add(new DamagedRange(folder.segment(source.baseOffset()), from, draft.end()));
    }
  }

  private void copyDamaged(DamagedRange range) throws IOException {
    try (DiskFile file = folder.disk().openExisting(range.file())) {
      long end = Math.min(range.to().position(), file.size());
      for (long position = range.from().position(); position < end; position += STEP_BYTES) {
        byte[] bytes = new byte[(int) Math.min(STEP_BYTES, end - position)];
        file.readAroundBadBlocks(position, ByteBuffer.wrap(bytes));
        draft.addDamaged(Unpooled.wrappedBuffer(bytes), range.to().offset());
      }
    }
  }
}
