package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Every record that was written to a compacted log, and the rules for which may be missing. */
final class CompactedLogModel {
  final List<KeyedRecord> records = new ArrayList<>();
  long committed;
  long tombstonesBelow;

  /** Tombstones that were appended later than this must still be there. */
  long oldEnoughMs;

  private final Map<KeyedRecord, Long> appendedMs = new HashMap<>();
  private final Set<KeyedRecord> removed = new HashSet<>();

  void add(List<KeyedRecord> batch, long nowMs) {
    records.addAll(batch);
    batch.forEach(each -> appendedMs.put(each, nowMs));
  }

  void truncateTo(long end) {
    records.removeIf(each -> each.offset() >= end);
    removed.removeIf(each -> each.offset() >= end);
    committed = Math.min(committed, end);
  }

  /** Call before truncating committed records, which may have superseded the removed ones. */
  void dropRemoved() {
    records.removeAll(removed);
    removed.clear();
  }

  void check(List<KeyedRecord> found, long start, long compactedOffset) {
    Set<KeyedRecord> present = new HashSet<>(found);
    assertThat(found)
        .as("nothing is reordered or invented")
        .isEqualTo(records.stream().filter(present::contains).toList());
    Map<String, KeyedRecord> newestCommitted = new HashMap<>();
    records.stream()
        .filter(each -> each.offset() < committed)
        .forEach(each -> newestCommitted.put(each.key(), each));
    Set<String> keysSoFar = new HashSet<>();
    for (KeyedRecord each : records) {
      if (each.offset() < start) {
        continue;
      }
      if (present.contains(each)) {
        require(!removed.contains(each), "what is gone stays gone", each);
        boolean isFirst = keysSoFar.add(each.key()) || each.key() == null;
        require(
            isFirst || each.offset() >= compactedOffset, "what is compacted has no repeats", each);
      } else if (removed.add(each)) {
        require(each.offset() < committed && each.key() != null, "only committed keys go", each);
        if (each.equals(newestCommitted.get(each.key()))) {
          require(each.value() == null, "each key's newest committed record survives", each);
          require(!keysSoFar.contains(each.key()), "a deleted key never returns", each);
          require(each.offset() < tombstonesBelow, "a tombstone waits for the replicas", each);
          require(appendedMs.get(each) <= oldEnoughMs, "a tombstone stays its time", each);
        }
      }
    }
  }

  /** What a log from this start holds once compaction has nothing left to do. */
  List<KeyedRecord> whollyCompacted(long start) {
    Map<String, KeyedRecord> newest = new HashMap<>();
    records.forEach(each -> newest.put(each.key(), each));
    return records.stream()
        .filter(each -> each.offset() >= start)
        .filter(
            each ->
                each.key() == null || (each.value() != null && each.equals(newest.get(each.key()))))
        .toList();
  }

  private static void require(boolean holds, String rule, KeyedRecord record) {
    if (!holds) {
      throw new AssertionError(rule + ": " + record);
    }
  }
}
