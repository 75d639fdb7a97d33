package dev.millrace.stream.rows;

import com.google.common.primitives.Longs;
import dev.millrace.filter.IndexField;
import dev.millrace.json.DecodedPayload;
import dev.millrace.metadata.Topic;
import dev.millrace.schema.SchemaSet;
import dev.millrace.stream.render.DecodedRecord;
import dev.millrace.stream.store.StoreSession;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One commit to a table while it is being made: the rows, and the state that will go with them. */
public final class TableDraft {
  private static final byte[] NOTHING = {};

  private final StoreSession session;
  private final TableState base;
  private final TableSnapshot snapshot;
  private final TableKeys keys;
  private final Map<Integer, PartitionProgress> edited = new HashMap<>();
  private final List<TableIndex> indexes;
  private long splitKeys;
  private TombstoneDeadline deadline;
  private TableSchemas schemaIds;
  private SchemaSet schemas;

  public TableDraft(TableState base, StoreSession session) {
    this.session = session;
    this.base = base;
    snapshot = new TableSnapshot(base, session);
    keys = base.header().keys();
    indexes = new ArrayList<>(base.header().indexes());
    splitKeys = base.header().splitKeys();
    deadline = base.header().deadline();
    schemaIds = base.header().schemas();
    schemas = base.schemas();
  }

  /** Its lookups see the draft's rows. Its scans and its state do not. */
  TableSnapshot snapshot() {
    return snapshot;
  }

  /** The draft's own copy, to change. */
  PartitionProgress progress(int partition) {
    return edited.computeIfAbsent(
        partition, unused -> PartitionProgress.decode(base.partition(partition).encode()));
  }

  /** The records below the offset have expired. Only an empty partition may skip any. */
  public void expireBelow(int partition, long logStartOffset) {
    PartitionProgress progress = progress(partition);
    if (progress.end == progress.oldestStart && logStartOffset > progress.end) {
      progress.oldestStart = logStartOffset;
    }
    progress.start = Math.max(progress.start, logStartOffset);
    progress.end = Math.max(progress.end, logStartOffset);
  }

  public void setDeadline(TombstoneDeadline later) {
    deadline = later;
  }

  /** In a draft of its own, before any with rows that name these ids. */
  public void addSchemas(SchemaSet found, Set<Integer> ids) {
    schemaIds = schemaIds.with(found, ids);
    schemas = schemas.plus(found);
  }

  public void addIndex(IndexField field) {
    int id = indexes.stream().mapToInt(TableIndex::id).max().orElse(0) + 1;
    indexes.add(new TableIndex(id, field, false));
  }

  public void completeIndex(TableIndex index) {
    Collections.replaceAll(indexes, index, new TableIndex(index.id(), index.field(), true));
  }

  /** Not in the same draft as {@link #addIndex}, which may take its id. */
  public void dropIndex(TableIndex index) {
    indexes.remove(index);
    session.deleteRange(keys.index(index.id()), keys.index(index.id() + 1));
  }

  boolean hasIndexes() {
    return !indexes.isEmpty();
  }

  void putRow(DecodedRecord record, byte[] stored, @Nullable Row replaced) {
    session.put(keys.row(record.partition(), record.offset()), stored);
    putPostings(indexes, record, replaced);
  }

  void putSuccessor(Head replaced, long successor) {
    session.put(
        keys.successor(replaced.partition(), replaced.offset()), Longs.toByteArray(successor));
  }

  /** A change concerns the readers of the old value too, so it is filed under both. */
  void putPostings(List<TableIndex> into, DecodedRecord record, @Nullable Row replaced) {
    for (TableIndex index : into) {
      Consumer<String> put =
          value ->
              session.put(
                  keys.posting(index.id(), value, record.partition(), record.offset()), NOTHING);
      record.valuesOf(index.field()).forEach(put);
      if (replaced != null) {
        replaced.record().valuesOf(index.field()).forEach(put);
      }
    }
  }

  void replaceHeads(byte[] key, List<Head> before, List<Head> after) {
    splitKeys += (after.size() > 1 ? 1 : 0) - (before.size() > 1 ? 1 : 0);
    if (before.isEmpty() != after.isEmpty()) {
      replaceSpelling(key, after.isEmpty());
    }
    if (after.isEmpty()) {
      session.delete(keys.heads(key));
    } else {
      session.put(keys.heads(key), Head.encode(after));
    }
  }

  private void replaceSpelling(byte[] key, boolean isGone) {
    DecodedPayload decoded = schemas.decode(key);
    if (decoded != null && decoded.json() != null) {
      byte[] entry = keys.spelling(DecodedPayload.spell(decoded.json()), key);
      if (isGone) {
        session.delete(entry);
      } else {
        session.put(entry, key);
      }
    }
  }

  /**
   * Deletes a row, and all that points to it. The row before it must be gone already.
   *
   * @param successor the offset of the row that is linked as its next, if any is
   */
  void dropRow(Row row, long successor) {
    int partition = row.partition();
    Consumer<byte[]> delete =
        row.offset() >= base.partition(partition).end ? session::undoPut : session::delete;
    delete.accept(keys.row(partition, row.offset()));
    Row next = null;
    if (successor != Row.NO_SUCCESSOR) {
      delete.accept(keys.successor(partition, row.offset()));
      next = hasIndexes() ? snapshot.row(partition, successor) : null;
    }
    for (TableIndex index : indexes) {
      Set<String> kept =
          next == null ? Set.of() : Set.copyOf(next.record().valuesOf(index.field()));
      for (String value : row.record().valuesOf(index.field())) {
        delete.accept(keys.posting(index.id(), value, partition, row.offset()));
        if (next != null && !kept.contains(value)) {
          session.delete(keys.posting(index.id(), value, partition, successor));
        }
      }
    }
  }

  /** Adds the state to the session's changes, so that no crash can part it from the rows. */
  public TableState finish(Topic topic, long nowMs) {
    List<PartitionProgress> partitions = new ArrayList<>(base.partitions());
    while (partitions.size() < topic.partitions().size()) {
      partitions.add(PartitionProgress.EMPTY);
    }
    long boundsVersion = base.boundsVersion() + (splitKeys > 0 && !base.hasSplitKeys() ? 1 : 0);
    for (Map.Entry<Integer, PartitionProgress> entry : edited.entrySet()) {
      PartitionProgress progress = entry.getValue();
      session.put(keys.progress(entry.getKey()), progress.encode());
      PartitionProgress before = partitions.set(entry.getKey(), progress);
      boundsVersion +=
          before.start == progress.start && before.leaderEpoch == progress.leaderEpoch ? 0 : 1;
    }
    var header =
        new TableHeader(keys.table(), nowMs, splitKeys, deadline, schemaIds, List.copyOf(indexes));
    session.put(TableKeys.header(topic.id()), header.encode());
    return new TableState(
        topic.id(), header, partitions, topic.increases(), boundsVersion, schemas);
  }
}
