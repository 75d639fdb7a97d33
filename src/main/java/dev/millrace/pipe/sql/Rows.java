package dev.millrace.pipe.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.json.JsonValue;
import dev.millrace.json.Utf8;
import dev.millrace.model.Refusal;
import dev.millrace.pipe.run.Rejected;
import dev.millrace.record.Message;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Turns records into changes of one table's rows. It does no I/O. */
final class Rows {
  /** A row to write or, for a deletion, its key. The key's columns come first. */
  record Change(
      boolean deletes, boolean lacksColumns, List<Column> columns, List<@Nullable String> cells) {}

  private final List<Column> key;
  private final List<Column> others;
  private final Set<String> names;
  private final boolean needsKey;

  Rows(List<Column> columns, List<Column> key, boolean needsKey) {
    this.key = key;
    this.needsKey = needsKey;
    others =
        columns.stream()
            .filter(column -> !key.contains(column) && column.writable() != Column.Writable.NEVER)
            .toList();
    names = columns.stream().map(Column::name).collect(Collectors.toSet());
  }

  Change changeOf(Message message) throws Rejected {
    byte[] value = message.value();
    try {
      return value == null ? deletionOf(message.key()) : rowOf(message.key(), value);
    } catch (Refusal notJson) {
      throw new Rejected(notJson.getMessage());
    }
  }

  private Change deletionOf(byte @Nullable [] recordKey) throws Rejected {
    if (key.isEmpty()) {
      throw new Rejected("It is a tombstone, and to.key names no columns to delete by");
    }
    List<@Nullable String> cells = new ArrayList<>();
    for (Column column : key) {
      cells.add(required(fromKey(recordKey, column), column));
    }
    return new Change(true, false, key, cells);
  }

  private Change rowOf(byte @Nullable [] recordKey, byte[] value) throws Rejected {
    Map<String, JsonValue> fields = fieldsOf(value, "Its value");
    List<Column> columns = new ArrayList<>(names.size());
    List<@Nullable String> cells = new ArrayList<>(names.size());
    for (Column column : key) {
      JsonValue field = find(fields, column);
      String cell = field == null ? fromKey(recordKey, column) : Cells.textOf(field, column);
      if (cell != null || needsKey) {
        columns.add(column);
        cells.add(required(cell, column));
      }
    }
    for (Column column : others) {
      JsonValue field = find(fields, column);
      if (field != null) {
        columns.add(column);
        cells.add(Cells.textOf(field, column));
      }
    }
    if (columns.isEmpty()) {
      throw new Rejected("None of its fields is a column of the table");
    }
    return new Change(false, columns.size() < key.size() + others.size(), columns, cells);
  }

  /** A record's key is one column's text, or a JSON object with the key's columns. */
  private @Nullable String fromKey(byte @Nullable [] recordKey, Column column) throws Rejected {
    if (recordKey == null) {
      return null;
    }
    if (recordKey.length > 0 && recordKey[0] == '{' && JsonValue.isValid(recordKey)) {
      JsonValue field = find(fieldsOf(recordKey, "Its key"), column);
      if (field != null) {
        return Cells.textOf(field, column);
      }
    }
    if (key.size() > 1) {
      return null;
    }
    if (column.kind() == Column.Kind.BYTES) {
      return "\\x" + HexFormat.of().formatHex(recordKey);
    }
    return Utf8.isValid(recordKey) ? Cells.textOfKey(new String(recordKey, UTF_8), column) : null;
  }

  /** By its exact name, or else in another case, unless that is another column's name. */
  private @Nullable JsonValue find(Map<String, JsonValue> fields, Column column) {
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

  private static String required(@Nullable String cell, Column column) throws Rejected {
    if (cell == null) {
      throw new Rejected("It has nothing for the key column " + column.name());
    }
    return cell;
  }
}
