package dev.millrace.log.read;

import dev.millrace.disk.DiskFile;
import dev.millrace.log.format.IndexEntry;
import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.log.segment.BatchScanner;
import dev.millrace.record.Batch;
import dev.millrace.record.RecordCursor;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** Finds records by timestamp within a range of offsets, on a worker. */
record TimestampSearch(
    LogFolder folder,
    List<SegmentInfo> segments,
    LeaderEpochHistory epochs,
    long startOffset,
    long upToOffset) {

  Optional<TimestampAndOffset> firstAtOrAfter(long timestampMs) throws IOException {
    for (SegmentInfo segment : segments) {
      if (segment.maxTimestamp() >= timestampMs) {
        Optional<TimestampAndOffset> found = firstIn(segment, timestampMs);
        if (found.isPresent()) {
          return found;
        }
      }
    }
    return Optional.empty();
  }

  /** The first of the records with the largest timestamp. */
  Optional<TimestampAndOffset> maxTimestamp() throws IOException {
    long maxTimestamp = Batch.NO_TIMESTAMP;
    for (int i = segments.size() - 1; i >= 0; i--) {
      SegmentInfo segment = segments.get(i);
      if (segment.maxTimestamp() > maxTimestamp) {
        maxTimestamp = Math.max(maxTimestamp, maxTimestampIn(segment));
      }
    }
    return maxTimestamp == Batch.NO_TIMESTAMP ? Optional.empty() : firstAtOrAfter(maxTimestamp);
  }

  private Optional<TimestampAndOffset> firstIn(SegmentInfo segment, long timestampMs)
      throws IOException {
    try (DiskFile file = BatchScanner.openSegment(folder, segment)) {
      IndexEntry entry =
          folder
              .index(segment.baseOffset())
              .floor(
                  segment,
                  file,
                  each -> each.maxTimestampBefore() < timestampMs || each.offset() <= startOffset);
      BatchScanner scanner = BatchScanner.of(folder, segment, file, entry.boundary(), epochs);
      while (advance(scanner)) {
        if (scanner.header().maxTimestamp() >= timestampMs) {
          RecordCursor records = new RecordCursor(scanner.loadBatch());
          while (records.next()) {
            if (records.timestamp() >= timestampMs && isInRange(records.offset())) {
              int epoch = scanner.header().leaderEpoch();
              return Optional.of(
                  new TimestampAndOffset(records.timestamp(), records.offset(), epoch));
            }
          }
        }
      }
      return Optional.empty();
    }
  }

  private long maxTimestampIn(SegmentInfo segment) throws IOException {
    boolean fromItsStart = segment.baseOffset() >= startOffset;
    if ((fromItsStart && segment.endOffset() <= upToOffset)
        || firstIn(segment, segment.maxTimestamp()).isPresent()) {
      return segment.maxTimestamp();
    }
    try (DiskFile file = BatchScanner.openSegment(folder, segment)) {
      long skipTo = fromItsStart ? upToOffset : startOffset;
      IndexEntry entry =
          folder.index(segment.baseOffset()).floor(segment, file, each -> each.offset() <= skipTo);
      long maxTimestamp = fromItsStart ? entry.maxTimestampBefore() : Batch.NO_TIMESTAMP;
      BatchScanner scanner = BatchScanner.of(folder, segment, file, entry.boundary(), epochs);
      while (advance(scanner)) {
        maxTimestamp = Math.max(maxTimestamp, maxTimestampInBatch(scanner));
      }
      return maxTimestamp;
    }
  }

  private long maxTimestampInBatch(BatchScanner scanner) throws IOException {
    Batch header = scanner.header();
    if (isInRange(header.baseOffset()) && isInRange(header.nextOffset() - 1)) {
      return header.maxRecordTimestamp();
    }
    long maxTimestamp = Batch.NO_TIMESTAMP;
    for (RecordCursor records = new RecordCursor(scanner.loadBatch()); records.next(); ) {
      if (isInRange(records.offset())) {
        maxTimestamp = Math.max(maxTimestamp, records.timestamp());
      }
    }
    return maxTimestamp;
  }

  private boolean advance(BatchScanner scanner) throws IOException {
    return scanner.after().offset() < upToOffset && scanner.nextReaching(startOffset);
  }

  private boolean isInRange(long offset) {
    return offset >= startOffset && offset < upToOffset;
  }
}
