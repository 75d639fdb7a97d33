package dev.millrace.filter.value;

import dev.millrace.schema.ParsedSchema;
import java.util.AbstractMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An object in a payload with a schema, which is decoded whole only if need be. Thread-safe. */
final class SchemaObject extends AbstractMap<String, Object> {
  /** Beyond so many fields, decoding the whole once is cheaper. */
  private static final int MAX_FIELDS_ALONE = 4;

  private final ParsedSchema.Fields fields;
  private final Supplier<byte @Nullable []> json;
  private volatile @Nullable PayloadObject whole;
  private volatile @Nullable Found found;

  private record Found(String name, @Nullable Object value, int count, @Nullable Found earlier) {}

  SchemaObject(ParsedSchema.Fields fields, Supplier<byte @Nullable []> json) {
    this.fields = fields;
    this.json = json;
  }

  @Nullable Object field(String name, byte[] utf8Name) {
    Found last = found;
    for (Found each = last; each != null; each = each.earlier()) {
      if (each.name().equals(name)) {
        return each.value();
      }
    }
    int count = last == null ? 0 : last.count();
    if (count == MAX_FIELDS_ALONE) {
      return whole().field(name, utf8Name);
    }
    byte[] field = fields.json(name);
    Object value = field == null ? null : RecordValues.ofPayload(field);
    found = new Found(name, value, count + 1, last);
    return value;
  }

  @Override
  public @Nullable Object get(Object name) {
    return whole().get(name);
  }

  @Override
  public boolean containsKey(Object name) {
    return whole().containsKey(name);
  }

  @Override
  public Set<Map.Entry<String, Object>> entrySet() {
    return whole().entrySet();
  }

  private PayloadObject whole() {
    PayloadObject known = whole;
    if (known == null) {
      whole = known = (PayloadObject) RecordValues.ofPayload(Objects.requireNonNull(json.get()));
    }
    return known;
  }
}
