package dev.millrace.pipe.define;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.config.PipeField;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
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

/** A definition's fields by dotted name. It notes which were asked for, to refuse the others. */
final class Fields {
  private static final Pattern ONE_VARIABLE = Pattern.compile("\\$\\{\\w+}");
  private static final Pattern VARIABLE_NAME = Pattern.compile("[A-Za-z_]\\w{0,199}");

  private final String pipe;
  private final Map<String, PipeField> given;
  private final Set<String> known = new LinkedHashSet<>();

  Fields(String pipe, Map<String, PipeField> given) {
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
      throw refuse(key, "is empty");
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
      throw refuse(key, "is needed: " + meaning);
    }
    return text;
  }

  long number(String key, long least, long most, long usual) {
    String text = find(key);
    if (text == null) {
      return usual;
    }
    if (text.matches("\\d{1,18}")
        && Long.parseLong(text) >= least
        && Long.parseLong(text) <= most) {
      return Long.parseLong(text);
    }
    throw refuse(key, "must be a whole number from " + least + " to " + most);
  }

  String oneOf(String key, String usual, String other) {
    String text = requireNonNullElse(find(key), usual);
    if (!text.equals(usual) && !text.equals(other)) {
      throw refuse(key, "must be " + usual + " or " + other);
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
    } catch (InvalidPathException wrong) {
      throw refuse(key, "is not a path");
    }
  }

  /** From {@code KEY-env}, {@code KEY-file}, or a {@code KEY} that is one variable. */
  @Nullable Secret secret(String key) {
    PipeField inline = given.get(key);
    String variable = find(key + "-env");
    Path file = path(key + "-file");
    if (Stream.of(inline, variable, file).filter(Objects::nonNull).count() > 1) {
      throw refuse(key, "is given in more than one way");
    }
    if (inline != null) {
      known.add(key);
      if (!isExpanded(inline) || !ONE_VARIABLE.matcher(inline.written()).matches()) {
        throw refuse(
            key,
            "cannot be written out: name a variable in %1$s-env, or a file in %1$s-file"
                .formatted(key));
      }
      return new Secret.Expanded(inline);
    }
    if (variable != null
        && (isExpanded(requireNonNull(given.get(key + "-env")))
            || !VARIABLE_NAME.matcher(variable).matches())) {
      throw refuse(key + "-env", "must be the name of a variable, not its value");
    }
    return variable != null
        ? new Secret.Variable(variable)
        : file != null ? new Secret.InFile(file) : null;
  }

  static boolean isExpanded(PipeField field) {
    return !field.text().equals(field.written());
  }

  void refuseOthers() {
    for (String key : given.keySet()) {
      if (!known.contains(key)) {
        String section = key.substring(0, key.indexOf('.') + 1);
        List<String> siblings = known.stream().filter(it -> it.startsWith(section)).toList();
        throw refuse(
            key,
            "is not a field of this pipe; it can have "
                + (section.isEmpty() || siblings.isEmpty()
                    ? "from, filter, map, to and dead-letters"
                    : String.join(", ", siblings)));
      }
    }
  }

  /** It never quotes the field's text, which may hold a password by mistake. */
  Refusal refuse(String key, String what) {
    PipeField field = given.get(key);
    String source =
        field != null
            ? field.source()
            : given.values().stream().map(PipeField::source).findFirst().orElse("");
    return new Refusal(
        ErrorCode.INVALID_REQUEST,
        (source.isEmpty() ? "In pipe " : source + ": in pipe ") + pipe + ", " + key + " " + what);
  }
}
