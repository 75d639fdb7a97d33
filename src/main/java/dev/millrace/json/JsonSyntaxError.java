package dev.millrace.json;

import java.util.Optional;

/** The byte at which some text stops being valid JSON, and why. */
public record JsonSyntaxError(int at, String problem) {
  /** Empty if the bytes are one value, which may be a record around the deepest value allowed. */
  public static Optional<JsonSyntaxError> find(byte[] bytes) {
    var validator = new JsonValidator(bytes, JsonValue.MAX_DEPTH + 1);
    return validator.validate()
        ? Optional.empty()
        : Optional.of(new JsonSyntaxError(validator.at(), validator.problem()));
  }
}
