package dev.millrace.pipe.definition;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.config.PipeField;
import dev.millrace.metadata.settings.SettingUnits;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A definition's fields by dotted name. Tracks which were read, so that unknown ones can be
 * rejected.
 */
final class DefinitionFields {
  private static final Pattern ONE_VARIABLE = Pattern.compile("\\$\\{\\w+}");
  private static final Pattern VARIABLE_NAME = Pattern.compile("[A-Za-z_]\\w{0,199}");

  private final String pipe;
  private final Map<String, PipeField> given;
  private final Set<String> known = new LinkedHashSet<>();

  DefinitionFields(String pipe, Map<String, PipeField> given) {
    this.pipe = pipe;
    this.given = given;
  }

  boolean has(String key) {
    return given.containsKey(key);
  }

  @Nullable String find(String key) {
    known.add(key);
    PipeField field = given.get(key);
    if (field != null && field.text().isBlank()) {
      throw invalid(key, "is empty");
    }
    return field == null ? null : field.text().strip();
  }

  /** A given field's text as it is shown, before variables were expanded. */
  String written(String key) {
    return requireNonNull(given.get(key)).written();
  }

  String require(String key, String meaning) {
    String text = find(key);
    if (text == null) {
      throw invalid(key, "is needed: " + meaning);
    }
    return text;
  }

  long number(String key, long min, long max, long defaultValue) {
    String written = find(key);
    if (written == null) {
      return defaultValue;
    }
    String text;
    try {
      text = SettingUnits.toPlain(key, written);
    } catch (BrokerException unreadable) {
      throw invalid(key, "must be a whole number, or have a unit as in 30 s or 64 MiB");
    }
    if (text.matches("\\d{1,18}") && Long.parseLong(text) >= min && Long.parseLong(text) <= max) {
      return Long.parseLong(text);
    }
    throw invalid(key, "must be a whole number from " + min + " to " + max);
  }

  String oneOf(String key, String defaultValue, String other) {
    String text = requireNonNullElse(find(key), defaultValue);
    if (!text.equals(defaultValue) && !text.equals(other)) {
      throw invalid(key, "must be " + defaultValue + " or " + other);
    }
    return text;
  }

  /** The fields under {@code key}, by the rest of their names. */
  Map<String, PipeField> under(String key) {
    Map<String, PipeField> found = new LinkedHashMap<>();
    given.forEach(
        (name, field) -> {
          if (name.startsWith(key + ".")) {
            known.add(name);
            found.put(name.substring(key.length() + 1), field);
          }
        });
    return found;
  }

  @Nullable Path path(String key) {
    String text = find(key);
    try {
      return text == null ? null : Path.of(text);
    } catch (InvalidPathException e) {
      throw invalid(key, "is not a path");
    }
  }

  /** From {@code KEY-env}, {@code KEY-file}, or a {@code KEY} that is one variable. */
  @Nullable PipeSecret secret(String key) {
    PipeField inline = given.get(key);
    String variable = find(key + "-env");
    Path file = path(key + "-file");
    if (Stream.of(inline, variable, file).filter(Objects::nonNull).count() > 1) {
      throw invalid(key, "is given in more than one way");
    }
    if (inline != null) {
      known.add(key);
      if (!isExpanded(inline) || !ONE_VARIABLE.matcher(inline.written()).matches()) {
        throw invalid(
            key,
            "cannot be written out: name a variable in %1$s-env, or a file in %1$s-file"
                .formatted(key));
      }
      return new PipeSecret.Expanded(inline);
    }
    if (variable != null
        && (isExpanded(requireNonNull(given.get(key + "-env")))
            || !VARIABLE_NAME.matcher(variable).matches())) {
      throw invalid(key + "-env", "must be the name of a variable, not its value");
    }
    return variable != null
        ? new PipeSecret.Variable(variable)
        : file != null ? new PipeSecret.InFile(file) : null;
  }

  static boolean isExpanded(PipeField field) {
    return !field.text().equals(field.written());
  }

  void rejectUnknown() {
    for (String key : given.keySet()) {
      if (!known.contains(key)) {
        String section = key.substring(0, key.indexOf('.') + 1);
        List<String> siblings = known.stream().filter(it -> it.startsWith(section)).toList();
        throw invalid(
            key,
            "is not a field of this pipe; it can have "
                + (section.isEmpty() || siblings.isEmpty()
                    ? "from, filter, map, map-key, to and dead-letters"
                    : String.join(", ", siblings)));
      }
    }
  }

  /** The error never quotes the field's text, which may hold a password by mistake. */
  BrokerException invalid(String key, String what) {
    PipeField field = given.get(key);
    String source =
        field != null
            ? field.source()
            : given.values().stream().map(PipeField::source).findFirst().orElse("");
    return new BrokerException(
        ErrorCode.INVALID_REQUEST,
        (source.isEmpty() ? "In pipe " : source + ": in pipe ") + pipe + ", " + key + " " + what);
  }
}
