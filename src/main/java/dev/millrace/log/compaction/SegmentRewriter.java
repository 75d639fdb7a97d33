package dev.millrace.log.compaction;

import dev.millrace.log.format.LogFolder;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.log.segment.IncrementalScanner;
import dev.millrace.log.segment.Segment;
import dev.millrace.record.Batch;
import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;

/**
 * Copies what the filter retains of adjacent segments into one draft file, in steps, on workers.
 */
final class SegmentRewriter {
  private final List<SegmentInfo> sources;
  private final Supplier<IncrementalScanner> scanners;
  private final CompactionFilter filter;
  private final DraftWriter draft;
  private final long endOffset;

  private IncrementalScanner scanner;

  /** False while a single segment is only being read, until the filter first removes something. */
  private boolean writing;

  SegmentRewriter(
      LogFolder folder,
      List<SegmentInfo> sources,
      Supplier<IncrementalScanner> scanners,
      CompactionFilter filter) {
    this.sources = sources;
    this.scanners = scanners;
    this.filter = filter;
    draft = new DraftWriter(folder, sources.get(0).baseOffset());
    endOffset = sources.get(sources.size() - 1).endOffset();
    scanner = scanners.get();
    writing = sources.size() > 1;
  }

  /**
   * Returns whether there is more to do. After the last step, the draft is complete and fsynced.
   */
  boolean step(int maxBytes) throws IOException {
    if (!writing) {
      boolean more = filter.step(scanner, maxBytes, this::isUnchanged);
      if (writing) {
        scanner = scanners.get();
      }
      return more || writing;
    }
    boolean more = draft.step(() -> filter.step(scanner, maxBytes, this::copy));
    if (!more) {
      draft.requireEnd(endOffset);
    }
    return more;
  }

  boolean hasDraft() {
    return writing;
  }

  /** The segment in the draft, once the last step has fsynced it. */
  Segment result() {
    return draft.result(sources);
  }

  private boolean isUnchanged(Batch batch) {
    writing = !batch.equals(filter.retain(batch, batch.nextOffset() == endOffset));
    return !writing;
  }

  private boolean copy(Batch batch) throws IOException {
    Batch retained = filter.retain(batch, batch.nextOffset() == endOffset);
    if (retained != null) {
      draft.add(retained);
    }
    return true;
  }
}
