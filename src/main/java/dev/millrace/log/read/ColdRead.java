package dev.millrace.log.read;

import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.IndexEntry;
import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.log.segment.BatchScanner;
import dev.millrace.log.segment.SharedFile;
import java.io.IOException;

/**
 * Batches that a worker has found and checksummed. The holder must release {@code file}.
 *
 * @param scannedBytes how far the search had to scan from the nearest index entry
 */
record ColdRead(SharedFile file, BatchBoundary start, BatchBoundary end, long scannedBytes) {
  /** Takes over the caller's reference to {@code file}, also on failure. */
  static ColdRead of(
      LogFolder folder,
      SegmentInfo segment,
      SharedFile file,
      LeaderEpochHistory epochs,
      ReadRequest request)
      throws IOException {
    try {
      IndexEntry indexEntry =
          folder
              .index(segment.baseOffset())
              .floor(segment, file.file(), entry -> entry.offset() <= request.offset());
      BatchScanner scanner =
          BatchScanner.of(folder, segment, file.file(), indexEntry.boundary(), epochs);
      boolean more = scanner.nextReaching(request.offset());
      BatchBoundary start = scanner.before();
      BatchBoundary end = start;
      while (more && request.allows(start, end, scanner.after())) {
        end = scanner.after();
        more = scanner.next() == BatchScanner.Step.BATCH;
      }
      return new ColdRead(file, start, end, start.position() - indexEntry.position());
    } catch (IOException | RuntimeException failure) {
      file.release();
      throw failure;
    }
  }
}
