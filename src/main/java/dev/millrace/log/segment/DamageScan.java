package dev.millrace.log.segment;

import dev.millrace.disk.DiskFile;
import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.format.SegmentInfo;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * The result of checking a part of a segment on a worker.
 *
 * @param end where the check stopped
 */
public record DamageScan(List<DamagedRange> found, BatchBoundary end, long bytes) {
  /** Checks the batches around the offsets from {@code fromOffset} up to {@code toOffset}. */
  public static DamageScan ofOffsets(
      LogFolder folder,
      SegmentInfo segment,
      LeaderEpochHistory epochs,
      long fromOffset,
      long toOffset)
      throws IOException {
    return of(folder, segment, epochs, new BatchBoundary(fromOffset, 0), toOffset, Long.MAX_VALUE);
  }

  /**
   * Checks at least one batch, and stops at either limit.
   *
   * @param from a boundary, or an offset with position 0, which is then looked up
   */
  public static DamageScan of(
      LogFolder folder,
      SegmentInfo segment,
      LeaderEpochHistory epochs,
      BatchBoundary from,
      long toOffset,
      long maxBytes)
      throws IOException {
    List<DamagedRange> found = new ArrayList<>();
    try (DiskFile file = BatchScanner.openSegment(folder, segment)) {
      BatchBoundary start =
          from.position() > 0
              ? from
              : folder
                  .index(segment.baseOffset())
                  .floor(segment, file, entry -> entry.offset() <= from.offset())
                  .boundary();
      BatchScanner scanner = BatchScanner.of(folder, segment, file, start, epochs);
      long bytes = 0;
      while (bytes < maxBytes
          && scanner.after().offset() < Math.min(toOffset, segment.endOffset())) {
        if (scanner.next() == BatchScanner.Step.DAMAGE) {
          found.add(scanner.skipDamage());
        }
        bytes = scanner.after().position() - start.position();
      }
      return new DamageScan(found, scanner.after(), bytes);
    } catch (DamagedSegmentException missing) {
      return new DamageScan(List.of(missing.damage()), segment.end(), 0);
    }
  }
}
