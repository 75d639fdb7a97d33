package dev.millrace.filter.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cel.common.values.NullValue;
import java.util.Map;

/** The name of a field or header in an expression, prepared for finding it in many records. */
public final class FieldName {
  private final String name;
  private final byte[] utf8;
  private final Failure missing;

  public FieldName(String name) {
    this.name = name;
    utf8 = name.getBytes(UTF_8);
    missing = Failure.missing("field '" + name + "'");
  }

  public String name() {
    return name;
  }

  /** The field's value, or a {@link Failure}. Null, a tombstone's value, lacks every field. */
  public Object in(Object owner) {
    Object value;
    if (owner instanceof PayloadObject object) {
      value = object.field(name, utf8);
    } else if (owner instanceof SchemaObject object) {
      value = object.field(name, utf8);
    } else if (owner instanceof Failure) {
      value = owner;
    } else if (owner instanceof NullValue) {
      value = null;
    } else if (owner instanceof Map<?, ?> map) {
      value = map.get(name);
    } else {
      value = Failure.of(Type.of(owner).description() + " has no field '" + name + "'");
    }
    return value == null ? missing : value;
  }

  /** Whether the owner has the field, or a {@link Failure} if it is not an object. */
  public Object isIn(Object owner) {
    Object value = in(owner);
    return value instanceof Failure && !(owner instanceof Map)
        ? value
        : !(value instanceof Failure);
  }
}
