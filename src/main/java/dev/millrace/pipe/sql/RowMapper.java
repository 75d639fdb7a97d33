package dev.millrace.pipe.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import dev.millrace.json.JsonValue;
import dev.millrace.model.BrokerException;
import dev.millrace.pipe.runtime.RecordRejectedException;
import dev.millrace.record.RecordContents;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Turns records into changes of one table's rows. It does no I/O. */
final class RowMapper {
  /** A row to write or, for a deletion, its key. The key's columns come first. */
  record Change(
      boolean deletes,
      boolean lacksColumns,
      List<TableColumn> columns,
      List<@Nullable String> cells) {}

  private final List<TableColumn> key;
  private final List<TableColumn> others;
  private final Set<String> names;
  private final boolean needsKey;

  RowMapper(List<TableColumn> columns, List<TableColumn> key, boolean needsKey) {
    this.key = key;
    this.needsKey = needsKey;
    others =
        columns.stream()
            .filter(
                column -> !key.contains(column) && column.writable() != TableColumn.Writable.NEVER)
            .toList();
    names = columns.stream().map(TableColumn::name).collect(Collectors.toSet());
  }

  Change changeOf(RecordContents message) throws RecordRejectedException {
    byte[] value = message.value();
    try {
      return value == null ? deletionOf(message.key()) : rowOf(message.key(), value);
    } catch (BrokerException notJson) {
      throw new RecordRejectedException(notJson.getMessage());
    }
  }

  private Change deletionOf(byte @Nullable [] recordKey) throws RecordRejectedException {
    if (key.isEmpty()) {
      throw new RecordRejectedException(
          "It is a tombstone, and to.key names no columns to delete by");
    }
    List<@Nullable String> cells = new ArrayList<>();
    for (TableColumn column : key) {
      cells.add(required(fromKey(recordKey, column), column));
    }
    return new Change(true, false, key, cells);
  }

  private Change rowOf(byte @Nullable [] recordKey, byte[] value) throws RecordRejectedException {
    Map<String, JsonValue> fields = fieldsOf(value, "Its value");
    List<TableColumn> columns = new ArrayList<>(names.size());
    List<@Nullable String> cells = new ArrayList<>(names.size());
    for (TableColumn column : key) {
      JsonValue field = find(fields, column);
      String cell =
          field == null ? fromKey(recordKey, column) : CellConverter.textOf(field, column);
      if (cell != null || needsKey) {
        columns.add(column);
        cells.add(required(cell, column));
      }
    }
    for (TableColumn column : others) {
      JsonValue field = find(fields, column);
      if (field != null) {
        columns.add(column);
        cells.add(CellConverter.textOf(field, column));
      }
    }
    if (columns.isEmpty()) {
      throw new RecordRejectedException("None of its fields is a column of the table");
    }
    return new Change(false, columns.size() < key.size() + others.size(), columns, cells);
  }

  /** A record's key is one column's text, or a JSON object with the key's columns. */
  private @Nullable String fromKey(byte @Nullable [] recordKey, TableColumn column)
      throws RecordRejectedException {
    if (recordKey == null) {
      return null;
    }
    if (recordKey.length > 0 && recordKey[0] == '{' && JsonValue.isValid(recordKey)) {
      JsonValue field = find(fieldsOf(recordKey, "Its key"), column);
      if (field != null) {
        return CellConverter.textOf(field, column);
      }
    }
    if (key.size() > 1) {
      return null;
    }
    if (column.kind() == TableColumn.Kind.BYTES) {
      return "\\x" + HexFormat.of().formatHex(recordKey);
    }
    return Utf8.isWellFormed(recordKey)
        ? CellConverter.textOfKey(new String(recordKey, UTF_8), column)
        : null;
  }

  /** By its exact name, or else in another case, unless that is another column's name. */
  private @Nullable JsonValue find(Map<String, JsonValue> fields, TableColumn column) {
    JsonValue exact = fields.get(column.name());
    if (exact != null) {
      return exact;
    }
    for (Map.Entry<String, JsonValue> field : fields.entrySet()) {
      if (field.getKey().equalsIgnoreCase(column.name()) && !names.contains(field.getKey())) {
        return field.getValue();
      }
    }
    return null;
  }

  private static Map<String, JsonValue> fieldsOf(byte[] json, String what) {
    return JsonValue.parse(json, what).fields().all();
  }

  private static String required(@Nullable String cell, TableColumn column)
      throws RecordRejectedException {
    if (cell == null) {
      throw new RecordRejectedException("It has nothing for the key column " + column.name());
    }
    return cell;
  }
}
