package dev.millrace.cli.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cli.input.RecordSource.InputRecord;
import dev.millrace.json.JsonValue;
import dev.millrace.json.RecordJson;
import dev.millrace.model.BrokerException;
import dev.millrace.record.ProduceRecord;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Each JSON value is a record's value, or else a whole record. */
final class JsonSource implements RecordSource {
  private static final Pattern WHOLE_RECORD =
      Pattern.compile("\\{\"partition\":\\d+,\"offset\":\\d+,\"timestamp\":");

  private final JsonValueReader values;
  private final Function<byte[], ProduceRecord> toRecord;
  private Consumer<byte[]> onFirst;

  private JsonSource(
      LookaheadReader text, Function<byte[], ProduceRecord> toRecord, Consumer<byte[]> onFirst)
      throws IOException {
    values = new JsonValueReader(text);
    this.toRecord = toRecord;
    this.onFirst = onFirst;
  }

  static JsonSource ofRecords(LookaheadReader text) throws IOException {
    return new JsonSource(
        text, json -> RecordJson.read(JsonValue.parse(json, "record")), first -> {});
  }

  static JsonSource ofValues(
      LookaheadReader text, @Nullable String keyField, boolean keyIsJson, Consumer<String> notices)
      throws IOException {
    return new JsonSource(
        text,
        json -> {
          byte[] key =
              keyField == null ? null : key(JsonValue.parse(json, "value"), keyField, keyIsJson);
          return new ProduceRecord(null, null, key, json, List.of());
        },
        first -> {
          if (WHOLE_RECORD.matcher(new String(first, UTF_8)).lookingAt()) {
            notices.accept(
                "each line becomes a value; to restore what consume --json printed, use --format"
                    + " records");
          }
        });
  }

  @Override
  public @Nullable InputRecord next() throws IOException {
    byte[] json = values.next();
    if (json == null) {
      return null;
    }
    onFirst.accept(json);
    onFirst = later -> {};
    try {
      return new InputRecord(values.line(), toRecord.apply(json));
    } catch (BrokerException invalid) {
      throw new InvalidInputException(values.line(), invalid.getMessage());
    }
  }

  /**
   * The key in the named field. A dotted name is a path into nested objects, unless a field has the
   * whole name.
   */
  private static byte @Nullable [] key(JsonValue object, String name, boolean asJson) {
    Map<String, JsonValue> fields = object.fields().all();
    JsonValue field = fields.get(name);
    if (field != null) {
      if (field.isNull()) {
        return null;
      }
      return asJson ? field.source() : field.scalarText().getBytes(UTF_8);
    }
    int dot = name.indexOf('.');
    JsonValue inner = dot < 0 ? null : fields.get(name.substring(0, dot));
    if (inner == null) {
      throw object.refuse(
          "has no field %s for --key-field; it has %s"
              .formatted(
                  JsonValue.quote(name), JsonValue.quote(String.join(", ", fields.keySet()))));
    }
    return key(inner, name.substring(dot + 1), asJson);
  }
}
