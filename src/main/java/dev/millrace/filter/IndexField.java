package dev.millrace.filter;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cel.common.values.CelByteString;
import dev.millrace.filter.FilterInput.Variable;
import dev.millrace.filter.value.FieldName;
import dev.millrace.filter.value.RecordValues;
import dev.millrace.filter.value.Type;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A part of a record that filters compare with constants: the key, a header, a field of the value,
 * or the items of such a field. Its values are given as canonical text, which is the same for all
 * values that are equal in a filter. Indexes store that text and the {@link #name}.
 */
public final class IndexField {
  public static final IndexField KEY = new IndexField(Variable.KEY, List.of(), false);

  private static final Pattern STEP = Pattern.compile("\\[\"((?:[^\"\\\\]|\\\\.)*+)\"]");

  /** No filter is long enough to name a longer value. */
  private static final int MAX_VALUE_CHARS = Filter.MAX_LENGTH;

  // A canonical value begins with one of these.
  private static final char STRING = 's';
  private static final char BYTES = 'b';
  private static final char NUMBER = 'n';
  private static final char KEYWORD = 'k';

  private final Variable variable;
  private final List<FieldName> path;
  private final boolean isMultiValued;
  private final String name;

  IndexField(Variable variable, List<FieldName> path, boolean isMultiValued) {
    this.variable = variable;
    this.path = path;
    this.isMultiValued = isMultiValued;
    var text = new StringBuilder(variable.spelling);
    for (FieldName step : path) {
      text.append("[\"")
          .append(step.name().replace("\\", "\\\\").replace("\"", "\\\""))
          .append("\"]");
    }
    name = text.append(isMultiValued ? "[*]" : "").toString();
  }

  /** The field that has this {@link #name}. Throws {@link IllegalArgumentException} if none has. */
  public static IndexField named(String name) {
    List<FieldName> path =
        STEP.matcher(name)
            .results()
            .map(step -> new FieldName(step.group(1).replaceAll("(?s)\\\\(.)", "$1")))
            .toList();
    Variable variable = Variable.valueOf(name.split("\\[", 2)[0].toUpperCase(Locale.ROOT));
    var field = new IndexField(variable, path, name.endsWith("[*]"));
    if (!field.name.equals(name)) {
      throw new IllegalArgumentException("No field is named " + name);
    }
    return field;
  }

  /** Unique, such as {@code key} or {@code value["a"]["b"]}. */
  public String name() {
    return name;
  }

  public boolean isKey() {
    return variable == Variable.KEY;
  }

  /** Whether it stands for a list's items or an object's names, as in {@code "a" in value.tags}. */
  public boolean isMultiValued() {
    return isMultiValued;
  }

  /**
   * The record's distinct values that a filter can name: one at most, unless it is multi-valued.
   */
  public List<String> valuesIn(FilterInput record) {
    Object value = record.get(variable);
    for (int i = 0; i < path.size(); i++) {
      value = path.get(i).in(value);
    }
    if (!isMultiValued) {
      String text = canonical(value);
      return text == null ? List.of() : List.of(text);
    }
    Collection<?> members =
        value instanceof Map<?, ?> map
            ? map.keySet()
            : value instanceof List<?> list ? list : List.of();
    return members.stream().map(IndexField::canonical).filter(Objects::nonNull).distinct().toList();
  }

  /** Fields that are cheaper to read come first. */
  int rank() {
    return (isMultiValued ? 3 : 0) + (isKey() ? 0 : variable == Variable.HEADERS ? 1 : 2);
  }

  /** Null for a value that is not indexed. */
  static @Nullable String canonical(Object value) {
    return switch (Type.of(value)) {
      case STRING -> ((String) value).length() > MAX_VALUE_CHARS ? null : STRING + (String) value;
      case NUMBER -> NUMBER + value.toString();
      case BOOL -> KEYWORD + value.toString();
      case NULL -> KEYWORD + "null";
      case BYTES -> {
        var bytes = (CelByteString) value;
        yield bytes.size() > MAX_VALUE_CHARS
            ? null
            : BYTES + new String(bytes.toByteArray(), ISO_8859_1);
      }
      default -> null;
    };
  }

  /** Whether the value is true, false or null, which many records are likely to share. */
  static boolean isKeyword(String canonical) {
    return canonical.charAt(0) == KEYWORD;
  }

  /** Null if no key has this value. A key that is UTF-8 is a string, and never bytes. */
  static byte @Nullable [] keyOf(String canonical) {
    byte[] key = canonical.substring(1).getBytes(canonical.charAt(0) == BYTES ? ISO_8859_1 : UTF_8);
    return canonical.equals(canonical(RecordValues.ofBytes(key))) ? key : null;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof IndexField that && name.equals(that.name);
  }

  @Override
  public int hashCode() {
    return name.hashCode();
  }

  @Override
  public String toString() {
    return name;
  }
}
