package dev.millrace.simulation.workload;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.record.Header;
import dev.millrace.record.RecordContents;
import dev.millrace.simulation.cluster.Invariant;
import dev.millrace.simulation.cluster.SeededRandom;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.TrackedPartition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Checks what read-committed consumers see against what producers did in their transactions. Each
 * transaction writes to a partition that loses nothing, so in the end its outcome shows there.
 */
final class TransactionChecker {
  static final class Transaction {
    final List<TrackedRecord> records = new ArrayList<>();
    boolean mayCommit;
    boolean committed;

    @Override
    public String toString() {
      return "transaction " + records;
    }
  }

  /** One record. Its offset is known once it has been acknowledged. */
  static final class TrackedRecord {
    final int number;
    final Transaction transaction;
    final TrackedPartition partition;
    final String key;
    final boolean isTombstone;
    long offset = -1;
    boolean wasSkipped;

    private TrackedRecord(
        int number,
        Transaction transaction,
        TrackedPartition partition,
        String key,
        boolean isTombstone) {
      this.number = number;
      this.transaction = transaction;
      this.partition = partition;
      this.key = key;
      this.isTombstone = isTombstone;
    }

    RecordContents message(long nowMs) {
      var name = new Header(String.valueOf(number), null);
      return new RecordContents(
          nowMs, key.getBytes(UTF_8), isTombstone ? null : new byte[8], List.of(name));
    }

    @Override
    public String toString() {
      return "#"
          + number
          + " ("
          + (isTombstone ? "no " : "")
          + key
          + " at "
          + partition
          + "@"
          + offset
          + ")";
    }
  }

  final TrackedPartition kept;
  final TrackedPartition trimmed;
  final TrackedPartition compacted;

  private final SimulatedCluster cluster;
  private final List<TrackedRecord> records = new ArrayList<>();
  private final Map<TrackedPartition, NavigableMap<Long, TrackedRecord>> byOffset = new HashMap<>();

  TransactionChecker(
      SimulatedCluster cluster,
      TrackedPartition kept,
      TrackedPartition trimmed,
      TrackedPartition compacted) {
    this.cluster = cluster;
    this.kept = kept;
    this.trimmed = trimmed;
    this.compacted = compacted;
    partitions().forEach(partition -> byOffset.put(partition, new TreeMap<>()));
  }

  List<TrackedPartition> partitions() {
    return List.of(kept, trimmed, compacted);
  }

  /** Keys go out of use as time passes, so that what was deleted stays deleted. */
  Transaction plan() {
    SeededRandom random = cluster.random;
    var transaction = new Transaction();
    for (int left = random.between(2, 5); left > 0; left--) {
      TrackedPartition partition =
          transaction.records.isEmpty()
              ? kept
              : random.pick(List.of(trimmed, compacted, compacted));
      String key = "k" + (records.size() / 25 + random.between(0, 3));
      var record =
          new TrackedRecord(records.size(), transaction, partition, key, random.percent(40));
      records.add(record);
      transaction.records.add(record);
    }
    return transaction;
  }

  TrackedRecord recordOf(RecordContents message) {
    return records.get(Integer.parseInt(message.headers().get(0).name()));
  }

  long endOffset(TrackedPartition partition) {
    return byOffset.get(partition).isEmpty() ? 0 : byOffset.get(partition).lastKey() + 1;
  }

  void onStored(TrackedRecord record, long offset) {
    TrackedRecord other = byOffset.get(record.partition).put(offset, record);
    Invariant.NO_ACKNOWLEDGED_RECORD_IS_LOST.require(
        other == null || other == record, () -> record + " takes the place of " + other);
    // A replica that never had the original, since it was deleted, cannot know a retry.
    Invariant.NOTHING_IS_STORED_TWICE_OR_OUT_OF_ORDER.require(
        record.offset < 0 || record.offset == offset || record.partition == trimmed,
        () -> record + " is also at offset " + offset);
    record.offset = offset;
  }

  void onRead(
      TrackedPartition partition, long from, long next, SortedMap<Long, RecordContents> shown) {
    shown.forEach(
        (offset, message) -> {
          TrackedRecord record = recordOf(message);
          Invariant.A_TRANSACTION_IS_SEEN_WHOLE_OR_NOT_AT_ALL.require(
              record.transaction.mayCommit,
              () -> record + " is shown, and nobody has committed it");
          onStored(record, offset);
          record.transaction.committed = true;
        });
    if (partition != compacted) {
      byOffset
          .get(partition)
          .subMap(from, next)
          .forEach((offset, record) -> record.wasSkipped |= !shown.containsKey(offset));
    }
  }

  /** Once every partition has been read through. */
  void requireAtomic() {
    for (TrackedRecord record : records) {
      Invariant.A_TRANSACTION_IS_SEEN_WHOLE_OR_NOT_AT_ALL.require(
          !record.transaction.committed || !record.wasSkipped,
          () -> record + " was kept from a reader, out of the committed " + record.transaction);
    }
  }

  /** What is left of the compacted partition once compaction has done all it can, by offset. */
  List<TrackedRecord> survivors() {
    Map<String, TrackedRecord> newest = new HashMap<>();
    for (TrackedRecord record : byOffset.get(compacted).values()) {
      if (record.transaction.committed) {
        newest.put(record.key, record);
      }
    }
    return byOffset.get(compacted).values().stream()
        .filter(record -> newest.get(record.key) == record && !record.isTombstone)
        .toList();
  }
}
