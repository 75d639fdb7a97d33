package dev.millrace.web.access;

import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.access.ResourceType;
import dev.millrace.web.common.WebError;
import java.util.Arrays;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Operations and resource types in JSON, spelt as on the command line. */
final class AccessNames {
  private AccessNames() {}

  static String nameOf(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  static <E extends Enum<E>> E parse(String field, String text, E[] constants) {
    return Arrays.stream(constants)
        .filter(each -> nameOf(each).equals(text))
        .findAny()
        .orElseThrow(
            () ->
                WebError.badRequest(
                    "There is no %s %s; there are %s"
                        .formatted(
                            field,
                            JsonValue.quote(text),
                            Arrays.stream(constants)
                                .map(AccessNames::nameOf)
                                .collect(Collectors.joining(", ")))));
  }

  /** Writes a list of those of the type's operations that pass the test. */
  static void writeOperations(
      JsonWriter json, String field, ResourceType type, Predicate<Operation> which) {
    json.name(field).beginArray();
    Arrays.stream(Operation.values())
        .filter(
            operation -> operation != Operation.ALL && type.has(operation) && which.test(operation))
        .forEach(operation -> json.string(nameOf(operation)));
    json.endArray();
  }
}
