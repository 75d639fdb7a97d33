package dev.millrace.log;

import java.io.IOException;

/**
 * Batches that a worker has found and checksummed. The holder must release {@code file}.
 *
 * @param detourBytes how far the search had to walk from the index's nearest entry
 */
record ColdRead(SharedFile file, Boundary start, Boundary end, long detourBytes) {
  /** Takes over the hold on {@code file}, also when it fails. */
  static ColdRead of(
      LogFolder folder,
      SegmentInfo segment,
      SharedFile file,
      EpochHistory epochs,
      ReadRequest request)
      throws IOException {
    try {
      Mark mark =
          folder
              .index(segment.baseOffset())
              .floor(segment, file.file(), entry -> entry.offset() <= request.offset());
      BatchScanner scanner = folder.scan(segment, file.file(), mark.boundary(), epochs);
      boolean more = scanner.nextReaching(request.offset());
      Boundary start = scanner.before();
      Boundary end = start;
      while (more && request.allows(start, end, scanner.after())) {
        end = scanner.after();
        more = scanner.next() == BatchScanner.Step.BATCH;
      }
      return new ColdRead(file, start, end, start.position() - mark.position());
    } catch (IOException | RuntimeException failure) {
      file.release();
      throw failure;
    }
  }
}
