package dev.millrace.log.recovery;

import dev.millrace.log.format.RecoveryPoint;
import dev.millrace.log.wal.WalEntry;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** What the write-ahead log holds for one log under one fencing token. */
final class LoggedAppends {
  /** The bytes of one append: where they belong in a segment, and where their copy is. */
  record Append(long segmentBase, long position, int length, Path walFile, int bytesAt) {}

  private final List<Append> appends = new ArrayList<>();
  private RecoveryPoint confirmed = RecoveryPoint.startOf(0);

  void add(Path walFile, WalEntry entry) {
    RecoveryPoint at = entry.at();
    if (entry.isConfirmation()) {
      confirmed = confirmed.max(at);
    } else {
      appends.add(
          new Append(at.segmentBase(), at.position(), entry.length(), walFile, entry.bytesAt()));
    }
  }

  /** The log was durable up to here, in its segments or in the write-ahead log. */
  RecoveryPoint confirmed() {
    return confirmed;
  }

  /** The appends that a flush up to this point has not covered, by segment and in order. */
  SortedMap<Long, List<Append>> after(RecoveryPoint flushed) {
    return appends.stream()
        .filter(
            each ->
                each.segmentBase == flushed.segmentBase()
                    ? each.position >= flushed.position()
                    : each.segmentBase > flushed.segmentBase())
        .sorted(Comparator.comparingLong(Append::position))
        .collect(Collectors.groupingBy(Append::segmentBase, TreeMap::new, Collectors.toList()));
  }
}
