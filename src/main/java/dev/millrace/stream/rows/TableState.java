package dev.millrace.stream.rows;

import dev.millrace.filter.IndexField;
import dev.millrace.metadata.PartitionIncreases;
import dev.millrace.metadata.Topic;
import dev.millrace.schema.SchemaSet;
import dev.millrace.stream.store.StoreSession;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A table between two commits. Immutable.
 *
 * @param boundsVersion changes whenever a log start moves or a leader epoch begins, which readers'
 *     tokens must follow, and with the first split key, at which a group's members must stop
 * @param schemas of the header's ids. A table that was just read has none until its feeder adds
 *     them.
 */
public record TableState(
    UUID topicId,
    TableHeader header,
    List<PartitionProgress> partitions,
    PartitionIncreases increases,
    long boundsVersion,
    SchemaSet schemas) {

  public static TableState read(StoreSession session, Topic topic, TableHeader header) {
    List<PartitionProgress> partitions = new ArrayList<>();
    for (int index = 0; index < topic.partitions().size(); index++) {
      byte[] stored = session.get(header.keys().progress(index));
      partitions.add(stored == null ? PartitionProgress.EMPTY : PartitionProgress.decode(stored));
    }
    return new TableState(topic.id(), header, partitions, topic.increases(), 0, SchemaSet.NONE);
  }

  /** A partition that the table has not met yet is empty. */
  public PartitionProgress partition(int index) {
    return index < partitions.size() ? partitions.get(index) : PartitionProgress.EMPTY;
  }

  public boolean hasSplitKeys() {
    return header.splitKeys() > 0;
  }

  /** Whether a snapshot can begin at the table's ends. */
  public boolean hasHistoryAtEnds() {
    return partitions.stream().allMatch(partition -> partition.historyFrom <= partition.end);
  }

  public long historyBytes() {
    return partitions.stream().mapToLong(PartitionProgress::historyBytes).sum();
  }

  public @Nullable TableIndex indexOn(IndexField field) {
    return header.indexes().stream()
        .filter(index -> index.field().equals(field))
        .findAny()
        .orElse(null);
  }

  /**
   * Orders a key's heads in two partitions. One written after partitions were added beats one
   * written before, then the later timestamp wins, and then the higher partition.
   */
  public boolean beats(Head head, @Nullable Head other) {
    return other == null || beats(increases, head, other);
  }

  public static boolean beats(PartitionIncreases increases, Head head, Head other) {
    return Comparator.<Head>comparingInt(it -> increases.generationOf(it.partition(), it.offset()))
            .thenComparingLong(Head::timestamp)
            .thenComparingInt(Head::partition)
            .compare(head, other)
        > 0;
  }

  int generationOf(Head head) {
    return increases.generationOf(head.partition(), head.offset());
  }

  /** The key's newest among the heads that have not expired. */
  public @Nullable Head winnerOf(List<Head> heads) {
    Head winner = null;
    for (Head head : heads) {
      if (head.offset() >= partition(head.partition()).start && beats(head, winner)) {
        winner = head;
      }
    }
    return winner;
  }
}
