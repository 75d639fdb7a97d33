package dev.millrace.filter.value;

import dev.cel.common.values.NullValue;
import dev.millrace.json.JsonIndex;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A JSON object in a payload, whose fields are decoded when they are asked for. Thread-safe. */
final class PayloadObject extends AbstractMap<String, Object> {
  /**
   * Up to this size, a field is found and decoded each time that it is named. A larger object keeps
   * its fields, since an expression can name one hundreds of times.
   */
  private static final int MAX_BYTES_TO_SEARCH = 4096;

  private final JsonIndex json;
  private final int token;
  private volatile @Nullable Map<String, Object> fields;

  private PayloadObject(JsonIndex json, int token) {
    this.json = json;
    this.token = token;
  }

  static Object valueAt(JsonIndex json, int token) {
    return switch (json.firstChar(token)) {
      case '{' -> new PayloadObject(json, token);
      case '[' -> itemsAt(json, token);
      case '"' -> json.string(token);
      case 't' -> true;
      case 'f' -> false;
      case 'n' -> NullValue.NULL_VALUE;
      default -> ExactNumber.ofJson(json.number(token));
    };
  }

  @Nullable Object field(String name, byte[] utf8Name) {
    if (json.sizeInBytes(token) > MAX_BYTES_TO_SEARCH) {
      return get(name);
    }
    int value = json.field(token, utf8Name);
    return value == JsonIndex.NOT_FOUND ? null : valueAt(json, value);
  }

  @Override
  public @Nullable Object get(Object name) {
    return fields().get(name);
  }

  @Override
  public boolean containsKey(Object name) {
    return fields().containsKey(name);
  }

  @Override
  public Set<Map.Entry<String, Object>> entrySet() {
    return fields().entrySet();
  }

  private Map<String, Object> fields() {
    Map<String, Object> all = fields;
    if (all == null) {
      all = new LinkedHashMap<>();
      for (int name = json.firstChild(token); name < json.next(token); ) {
        int value = json.next(name);
        all.put(json.string(name), valueAt(json, value));
        name = json.next(value);
      }
      fields = all;
    }
    return all;
  }

  private static List<Object> itemsAt(JsonIndex json, int array) {
    List<Object> items = new ArrayList<>();
    for (int item = json.firstChild(array); item < json.next(array); item = json.next(item)) {
      items.add(valueAt(json, item));
    }
    return Collections.unmodifiableList(items);
  }
}
