package dev.millrace.web.socket;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.millrace.config.Secret;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.json.RecordJson;
import dev.millrace.stream.From;
import dev.millrace.stream.Subscription;
import dev.millrace.web.common.Limits;
import dev.millrace.web.common.Places;
import dev.millrace.web.common.Problem;
import dev.millrace.web.socket.FrameReader.Incoming;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A client's message, understood. */
record Request(@Nullable String id, Command command) {
  /** Never fails: a wrong message becomes a {@link Command.Mistake}, with its id if it has one. */
  static Request parse(Incoming message, Limits limits) {
    try {
      if (message.isCut()) {
        throw message.bytes().length < limits.requestBytes()
            ? Problem.unauthorized(
                "A message this large needs a token first; send it with the op auth")
            : Problem.tooLarge("A message can have at most " + limits.requestBytes() + " bytes");
      }
      if (!message.isText()) {
        throw Problem.badRequest("Send JSON in text frames, not in binary ones");
      }
      JsonFields fields = JsonValue.parse(message.bytes(), "").fields();
      return new Request(name(fields, "id"), command(fields));
    } catch (RuntimeException wrong) {
      Map<String, String> found = salvage(message.bytes());
      return new Request(
          found.get("id"), new Command.Mistake(wrong, "subscribe".equals(found.get("op"))));
    }
  }

  private static Command command(JsonFields fields) {
    String op = fields.require("op").string();
    return switch (op) {
      // Whatever else it says, a newer client must be able to learn what this server can do.
      case "hello" -> new Command.Hello();
      case "ping" -> new Command.Ping();
      case "auth" ->
          new Command.Auth(new Secret(fields.allow("op", "id", "token").require("token").string()));
      case "subscribe" -> subscribe(fields);
      case "credit" ->
          new Command.Credit(count(fields.allow("op", "id", "records").require("records")));
      case "commit" ->
          new Command.Commit(
              Places.offsets(fields.allow("op", "id", "offsets").require("offsets")));
      case "release" ->
          new Command.Release(
              fields
                  .allow("op", "id", "offsets")
                  .find("offsets")
                  .map(Places::offsets)
                  .orElse(Map.of()));
      case "unsubscribe" -> {
        fields.allow("op", "id").require("id");
        yield new Command.Unsubscribe();
      }
      case "produce" ->
          new Command.Produce(
              fields
                  .allow("op", "id", "topic", "records", "idempotencyKey")
                  .require("topic")
                  .string(),
              RecordJson.readAll(fields.require("records")),
              name(fields, "idempotencyKey"));
      default -> throw Problem.badRequest("There is no op " + JsonValue.quote(op));
    };
  }

  private static Command subscribe(JsonFields fields) {
    fields
        .allow("op", "id", "topic", "from", "filter", "group", "name", "credit", "raw")
        .require("id");
    String group = fields.find("group").map(JsonValue::string).orElse(null);
    return new Command.Subscribe(
        fields.require("topic").string(),
        fields
            .find("from")
            .map(Places::from)
            .orElse(group == null ? new From.Latest() : new From.Earliest()),
        fields.find("filter").map(JsonValue::string).orElse(null),
        group,
        name(fields, "name"),
        fields.find("credit").map(Request::count).orElse(Subscription.UNLIMITED),
        fields.find("raw").map(JsonValue::bool).orElse(false));
  }

  private static long count(JsonValue value) {
    return value.wholeNumber(0, Long.MAX_VALUE);
  }

  private static @Nullable String name(JsonFields fields, String field) {
    return fields.find(field).map(value -> Limits.requireName(field, value.string())).orElse(null);
  }

  /** The op and the id of a message that may be cut short, or not be JSON throughout. */
  private static Map<String, String> salvage(byte[] bytes) {
    Map<String, String> found = new HashMap<>();
    try (JsonParser parser = new JsonFactory().createParser(bytes)) {
      boolean isObject = parser.nextToken() == JsonToken.START_OBJECT;
      while (isObject && found.size() < 2 && parser.nextToken() == JsonToken.FIELD_NAME) {
        String name = parser.currentName();
        if (parser.nextToken() == JsonToken.VALUE_STRING
            && (name.equals("op") || name.equals("id"))
            && parser.getTextLength() <= Limits.NAME_LENGTH) {
          found.put(name, parser.getText());
        }
        parser.skipChildren();
      }
    } catch (IOException unreadable) {
      // What came before the fault is all there is to be had.
    }
    return found;
  }
}
