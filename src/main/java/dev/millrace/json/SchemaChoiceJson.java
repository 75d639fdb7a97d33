package dev.millrace.json;

import dev.millrace.record.SchemaChoice;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** A record's {@code schema} or {@code keySchema}. What is written for a reader is valid input. */
public final class SchemaChoiceJson {
  private SchemaChoiceJson() {}

  public static SchemaChoice read(JsonValue given) {
    JsonFields fields =
        given.fields().allow("id", "subject", "version", "message", "type", "original");
    var choice =
        new SchemaChoice(
            number(fields, "id"),
            fields.find("subject").map(JsonValue::string).orElse(null),
            number(fields, "version"),
            fields.find("message").map(JsonValue::string).orElse(null),
            fields
                .find("original")
                .map(RecordJson::decodeBase64)
                .map(Base64.getEncoder()::encodeToString)
                .orElse(null));
    if ((choice.id() == null) == (choice.subject() == null)
        || (choice.id() != null && choice.version() != null)) {
      throw given.refuse("needs either an id, or a subject and maybe its version");
    }
    return choice;
  }

  private static @Nullable Integer number(JsonFields fields, String name) {
    return fields.find(name).map(it -> (int) it.wholeNumber(1, Integer.MAX_VALUE)).orElse(null);
  }
}
