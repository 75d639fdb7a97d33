package dev.millrace.log;

import dev.millrace.log.read.TimestampAndOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What a log should hold, as a plain list. Batches below the start stay in it. */
final class LogModel {
  final List<StoredBatch> batches = new ArrayList<>();

  /** Where the log began, or was restarted. */
  long origin;

  long endOffset() {
    return batches.isEmpty() ? origin : batches.get(batches.size() - 1).next();
  }

  /** The batches that reach {@code from}, and end by {@code upTo}. */
  List<StoredBatch> between(long from, long upTo) {
    return batches.stream().filter(batch -> batch.next() > from && batch.next() <= upTo).toList();
  }

  /** The end that a truncation to this offset leaves. */
  long boundaryAtOrBelow(long offset) {
    return between(0, offset).stream().mapToLong(StoredBatch::next).max().orElse(origin);
  }

  void truncateTo(long offset) {
    batches.removeIf(batch -> batch.next() > offset);
  }

  void restartAt(long offset) {
    batches.clear();
    origin = offset;
  }

  Optional<TimestampAndOffset> firstAtOrAfter(long timestampMs, long from, long upTo) {
    return records(from, upTo).stream().filter(each -> each.timestamp() >= timestampMs).findFirst();
  }

  Optional<TimestampAndOffset> newest(long from, long upTo) {
    return records(from, upTo).stream().reduce((a, b) -> b.timestamp() > a.timestamp() ? b : a);
  }

  /** Where the batches of this epoch and of earlier ones end. */
  long endOfEpoch(int epoch, long from) {
    return between(from, Long.MAX_VALUE).stream()
        .filter(batch -> batch.epoch() > epoch)
        .map(batch -> Math.max(from, batch.base()))
        .findFirst()
        .orElse(endOffset());
  }

  private List<TimestampAndOffset> records(long from, long upTo) {
    List<TimestampAndOffset> records = new ArrayList<>();
    for (StoredBatch batch : between(from, Long.MAX_VALUE)) {
      for (int i = 0; i < batch.timestamps().size(); i++) {
        long offset = batch.base() + i;
        if (offset >= from && offset < upTo) {
          records.add(new TimestampAndOffset(batch.timestamps().get(i), offset, batch.epoch()));
        }
      }
    }
    return records;
  }
}
