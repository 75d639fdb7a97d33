package dev.millrace.simulation.workload;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.metadata.Topic;
import dev.millrace.record.Batch;
import dev.millrace.record.RecordCursor;
import dev.millrace.record.TransactionMarker;
import dev.millrace.simulation.cluster.Invariant;
import dev.millrace.simulation.cluster.SeededRandom;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.StoredLog;
import dev.millrace.simulation.cluster.TrackedPartition;
import dev.millrace.stream.render.RenderedRecords;
import io.netty.buffer.ByteBuf;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Every record that was published to one topic, and what its publisher and readers were told of it.
 * In the end that is checked against the partitions' files.
 */
final class PublishedRecords {
  /** Its value is its number. */
  static final class PublishedRecord {
    final int number;
    final int partition;

    /** False while its transaction has not been asked to commit. */
    boolean mayBeVisible = true;

    private boolean isAcknowledged;
    private long offset = -1;

    private PublishedRecord(int number, int partition) {
      this.number = number;
      this.partition = partition;
    }

    byte[] value() {
      return String.valueOf(number).getBytes(UTF_8);
    }

    /** Whether any client has been told its offset. */
    boolean hasOffset() {
      return offset >= 0;
    }

    @Override
    public String toString() {
      return "#" + number + " at " + partition + "@" + offset;
    }
  }

  final Topic topic;
  private final SeededRandom random;
  private final List<TrackedPartition> partitions;
  private final List<PublishedRecord> records = new ArrayList<>();
  private final List<List<PublishedRecord>> transactions = new ArrayList<>();

  PublishedRecords(SimulatedCluster cluster, List<TrackedPartition> partitions) {
    this.partitions = partitions;
    random = cluster.random;
    topic = cluster.raft.committed().require(partitions.get(0).id().topicId());
  }

  int partitionCount() {
    return partitions.size();
  }

  int leaderEpochOf(int partition) {
    return partitions.get(partition).partitionState().leaderEpoch();
  }

  /** A few new records, for any partitions. */
  List<PublishedRecord> create() {
    int first = records.size();
    for (int left = random.between(1, 3); left > 0; left--) {
      records.add(new PublishedRecord(records.size(), random.between(0, partitions.size() - 1)));
    }
    return List.copyOf(records.subList(first, records.size()));
  }

  List<PublishedRecord> createTransaction() {
    List<PublishedRecord> transaction = create();
    transaction.forEach(record -> record.mayBeVisible = false);
    transactions.add(transaction);
    return transaction;
  }

  void onAcknowledged(PublishedRecord record, int partition, long offset) {
    requireOneOffset(record, partition, offset);
    record.isAcknowledged = true;
  }

  /** Checks the records that a subscription has delivered, and returns them by offset. */
  SortedMap<Long, PublishedRecord> onDelivered(
      int partition, RenderedRecords rendered, int first, int count) {
    SortedMap<Long, PublishedRecord> delivered = new TreeMap<>();
    for (int i = first; i < first + count; i++) {
      int start = rendered.start(i);
      var json = new JsonObject(new String(rendered.json(), start, rendered.end(i) - start, UTF_8));
      PublishedRecord record = records.get(Integer.parseInt(json.getValue("value").toString()));
      long offset = json.getLong("offset");
      Invariant.A_SUBSCRIBER_GETS_EACH_COMMITTED_RECORD_ONCE_IN_ORDER.require(
          record.mayBeVisible && (delivered.isEmpty() || offset > delivered.lastKey()),
          () -> record + " is delivered uncommitted or out of order, at offset " + offset);
      requireOneOffset(record, partition, offset);
      delivered.put(offset, record);
    }
    return delivered;
  }

  /** Once every transaction has ended. */
  void requireStoredOnce() {
    Set<PublishedRecord> stored = new HashSet<>();
    for (int partition = 0; partition < partitions.size(); partition++) {
      for (Map.Entry<Long, PublishedRecord> each : committedIn(partition).entrySet()) {
        requireOneOffset(each.getValue(), partition, each.getKey());
        stored.add(each.getValue());
      }
    }
    for (PublishedRecord record : records) {
      Invariant.AN_ACKNOWLEDGED_PUBLISH_IS_STORED_ONCE.require(
          !record.isAcknowledged || stored.contains(record), () -> record + " is not stored");
    }
    for (List<PublishedRecord> transaction : transactions) {
      long committed = transaction.stream().filter(stored::contains).count();
      Invariant.A_TRANSACTION_IS_SEEN_WHOLE_OR_NOT_AT_ALL.require(
          committed == 0 || (committed == transaction.size() && transaction.get(0).mayBeVisible),
          () -> committed + " of " + transaction + " are committed");
    }
  }

  /** By the leader's files, without the records of transactions that are open or aborted. */
  NavigableMap<Long, PublishedRecord> committedIn(int partition) {
    NavigableMap<Long, PublishedRecord> committed = new TreeMap<>();
    Map<Long, Map<Long, PublishedRecord>> openByProducer = new HashMap<>();
    for (ByteBuf bytes : leaderLogOf(partition).bytes().values()) {
      Batch batch = Batch.of(bytes);
      if (batch.isControl()) {
        Map<Long, PublishedRecord> ended = openByProducer.remove(batch.producerId());
        if (ended != null && TransactionMarker.of(batch).isCommit()) {
          committed.putAll(ended);
        }
        continue;
      }
      Map<Long, PublishedRecord> target =
          batch.isTransactional()
              ? openByProducer.computeIfAbsent(batch.producerId(), unused -> new HashMap<>())
              : committed;
      for (var cursor = new RecordCursor(batch); cursor.next(); ) {
        int number = Integer.parseInt(new String(cursor.message().value(), UTF_8));
        target.put(cursor.offset(), records.get(number));
      }
    }
    return committed;
  }

  long logEndOffsetOf(int partition) {
    return leaderLogOf(partition).endOffset();
  }

  private StoredLog leaderLogOf(int index) {
    TrackedPartition partition = partitions.get(index);
    return partition.storedOn(partition.partitionState().leader());
  }

  private static void requireOneOffset(PublishedRecord record, int partition, long offset) {
    Invariant.AN_ACKNOWLEDGED_PUBLISH_IS_STORED_ONCE.require(
        record.partition == partition && (!record.hasOffset() || record.offset == offset),
        () -> record + " is also at " + partition + "@" + offset);
    record.offset = offset;
  }
}
