package dev.millrace.log;

import dev.millrace.disk.DiskFile;
import dev.millrace.record.Batch;
import dev.millrace.record.RecordCursor;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** Finds records by time among the offsets of a range, on a worker. */
record TimeSearch(
    LogFolder folder,
    List<SegmentInfo> segments,
    EpochHistory epochs,
    long startOffset,
    long upToOffset) {

  Optional<TimedOffset> firstAtOrAfter(long timestampMs) throws IOException {
    for (SegmentInfo segment : segments) {
      if (segment.maxTimestamp() >= timestampMs) {
        Optional<TimedOffset> found = firstIn(segment, timestampMs);
        if (found.isPresent()) {
          return found;
        }
      }
    }
    return Optional.empty();
  }

  /** The first of the records with the largest timestamp. */
  Optional<TimedOffset> newest() throws IOException {
    long newest = Batch.NO_TIMESTAMP;
    for (int i = segments.size() - 1; i >= 0; i--) {
      SegmentInfo segment = segments.get(i);
      if (segment.maxTimestamp() > newest) {
        newest = Math.max(newest, newestIn(segment));
      }
    }
    return newest == Batch.NO_TIMESTAMP ? Optional.empty() : firstAtOrAfter(newest);
  }

  private Optional<TimedOffset> firstIn(SegmentInfo segment, long timestampMs) throws IOException {
    try (DiskFile file = folder.openToRead(segment)) {
      Mark mark =
          folder
              .index(segment.baseOffset())
              .floor(
                  segment, file, m -> m.newestBefore() < timestampMs || m.offset() <= startOffset);
      BatchScanner scanner = folder.scan(segment, file, mark.boundary(), epochs);
      while (advance(scanner)) {
        if (scanner.header().maxTimestamp() >= timestampMs) {
          RecordCursor records = new RecordCursor(scanner.loadBatch());
          while (records.next()) {
            if (records.timestamp() >= timestampMs && isInRange(records.offset())) {
              int epoch = scanner.header().leaderEpoch();
              return Optional.of(new TimedOffset(records.timestamp(), records.offset(), epoch));
            }
          }
        }
      }
      return Optional.empty();
    }
  }

  private long newestIn(SegmentInfo segment) throws IOException {
    boolean fromItsStart = segment.baseOffset() >= startOffset;
    if ((fromItsStart && segment.endOffset() <= upToOffset)
        || firstIn(segment, segment.maxTimestamp()).isPresent()) {
      return segment.maxTimestamp();
    }
    try (DiskFile file = folder.openToRead(segment)) {
      long skipTo = fromItsStart ? upToOffset : startOffset;
      Mark mark =
          folder.index(segment.baseOffset()).floor(segment, file, m -> m.offset() <= skipTo);
      long newest = fromItsStart ? mark.newestBefore() : Batch.NO_TIMESTAMP;
      BatchScanner scanner = folder.scan(segment, file, mark.boundary(), epochs);
      while (advance(scanner)) {
        newest = Math.max(newest, newestInBatch(scanner));
      }
      return newest;
    }
  }

  private long newestInBatch(BatchScanner scanner) throws IOException {
    Batch header = scanner.header();
    if (isInRange(header.baseOffset()) && isInRange(header.nextOffset() - 1)) {
      return header.newestRecordTime();
    }
    long newest = Batch.NO_TIMESTAMP;
    for (RecordCursor records = new RecordCursor(scanner.loadBatch()); records.next(); ) {
      if (isInRange(records.offset())) {
        newest = Math.max(newest, records.timestamp());
      }
    }
    return newest;
  }

  private boolean advance(BatchScanner scanner) throws IOException {
    return scanner.after().offset() < upToOffset && scanner.nextReaching(startOffset);
  }

  private boolean isInRange(long offset) {
    return offset >= startOffset && offset < upToOffset;
  }
}
