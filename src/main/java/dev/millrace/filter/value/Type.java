package dev.millrace.filter.value;

import dev.cel.common.values.CelByteString;
import dev.cel.common.values.NullValue;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The kinds of value, each with its Java class. */
public enum Type {
  NUMBER(ExactNumber.class, "a number"),
  STRING(String.class, "a string"),
  BOOL(Boolean.class, "true or false"),
  NULL(NullValue.class, "null"),
  BYTES(CelByteString.class, "bytes"),
  LIST(List.class, "a list"),
  MAP(Map.class, "an object"),
  TIMESTAMP(Instant.class, "a time"),
  DURATION(Duration.class, "a duration"),
  TYPE(Name.class, "a type"),
  OVERSIZED_NUMBER(
      ExactNumber.Oversized.class, "a number of over " + ExactNumber.MAX_DIGITS + " digits"),
  /** Not known before there is a record. */
  ANY(Object.class, "any value");

  /** A type as a value, which is what {@code type(x)} gives. */
  public record Name(String name) {}

  private static final Type[] ALL = values();

  private final Class<?> javaClass;
  private final String description;

  Type(Class<?> javaClass, String description) {
    this.javaClass = javaClass;
    this.description = description;
  }

  public static Type of(Object value) {
    int index = 0;
    while (!ALL[index].has(value)) {
      index++;
    }
    return ALL[index];
  }

  /** CEL's name for the value's type. A whole number is an {@code int}, however it was written. */
  public static Name nameOf(Object value) {
    Type type = of(value);
    return new Name(
        switch (type) {
          case NUMBER -> ((ExactNumber) value).isWhole() ? "int" : "double";
          case OVERSIZED_NUMBER -> ((ExactNumber.Oversized) value).isWhole() ? "int" : "double";
          case NULL -> "null_type";
          case TIMESTAMP -> "google.protobuf.Timestamp";
          case DURATION -> "google.protobuf.Duration";
          default -> type.name().toLowerCase(Locale.ROOT);
        });
  }

  /** The type that an expression means by this name, if any. */
  public static @Nullable Name named(String name) {
    return switch (name) {
      case "uint" -> new Name("int");
      case "int",
          "double",
          "string",
          "bytes",
          "bool",
          "list",
          "map",
          "type",
          "null_type",
          "google.protobuf.Timestamp",
          "google.protobuf.Duration" ->
          new Name(name);
      default -> null;
    };
  }

  public boolean has(Object value) {
    return javaClass.isInstance(value);
  }

  /** Whether an expression of this type may give a value of the other. */
  public boolean mayBe(Type other) {
    return this == other || this == ANY || other == ANY;
  }

  /** For a message, such as "a number". */
  public String description() {
    return description;
  }
}
