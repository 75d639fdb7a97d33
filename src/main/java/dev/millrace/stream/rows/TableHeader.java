package dev.millrace.stream.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.ByteStreams;
import dev.millrace.filter.IndexField;
import dev.millrace.stream.store.StoreSession;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * A table's entry in the store's catalog.
 *
 * <pre>
 * number (4), last use (8), split keys (8), the deadline's time (8) and version (8),
 * the known and the unknown schema ids, each a count (4) and the ids (4), then for each index: id (4), 1 if complete, field's name
 * </pre>
 *
 * @param usedMs when it was last open, by the wall clock
 * @param splitKeys how many keys have rows in several partitions
 */
public record TableHeader(
    int number,
    long usedMs,
    long splitKeys,
    TombstoneDeadline deadline,
    TableSchemas schemas,
    List<TableIndex> indexes) {
  public static TableHeader empty(int number, long nowMs) {
    return new TableHeader(
        number, nowMs, 0, TombstoneDeadline.PASSED, TableSchemas.NONE, List.of());
  }

  /** Every table in the store, by its topic's id. */
  public static Map<UUID, TableHeader> readAll(StoreSession session) {
    Map<UUID, TableHeader> headers = new LinkedHashMap<>();
    session.scan(
        TableKeys.firstHeader(),
        TableKeys.after(TableKeys.firstHeader()),
        (key, value) -> headers.put(TableKeys.topicIdOf(key), decode(value)) == null);
    return headers;
  }

  public TableKeys keys() {
    return new TableKeys(number);
  }

  public byte[] encode() {
    var out = ByteStreams.newDataOutput();
    out.writeInt(number);
    out.writeLong(usedMs);
    out.writeLong(splitKeys);
    out.writeLong(deadline.timeMs());
    out.writeLong(deadline.cutAt());
    schemas.write(out);
    for (TableIndex index : indexes) {
      byte[] name = index.field().name().getBytes(UTF_8);
      out.writeInt(index.id());
      out.writeBoolean(index.isComplete());
      out.writeInt(name.length);
      out.write(name);
    }
    return out.toByteArray();
  }

  private static TableHeader decode(byte[] stored) {
    ByteBuffer in = ByteBuffer.wrap(stored);
    int number = in.getInt();
    long usedMs = in.getLong();
    long splitKeys = in.getLong();
    var deadline = new TombstoneDeadline(in.getLong(), in.getLong());
    TableSchemas schemas = TableSchemas.read(in);
    List<TableIndex> indexes = new ArrayList<>();
    while (in.hasRemaining()) {
      int id = in.getInt();
      boolean isComplete = in.get() == 1;
      indexes.add(new TableIndex(id, IndexField.named(LengthPrefixed.getText(in)), isComplete));
    }
    return new TableHeader(number, usedMs, splitKeys, deadline, schemas, List.copyOf(indexes));
  }
}
