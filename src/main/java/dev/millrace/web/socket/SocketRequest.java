package dev.millrace.web.socket;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.millrace.config.Secret;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.json.RecordJson;
import dev.millrace.stream.Subscription;
import dev.millrace.stream.seek.StartPosition;
import dev.millrace.web.common.KeyJson;
import dev.millrace.web.common.OffsetJson;
import dev.millrace.web.common.WebError;
import dev.millrace.web.common.WebLimits;
import dev.millrace.web.socket.WebSocketFrameReader.InboundMessage;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A client's parsed WebSocket message. */
record SocketRequest(@Nullable String id, SocketCommand command) {
  /** Short, since a client that states no time may never answer a {@code revoke}. */
  private static final int DEFAULT_REBALANCE_TIMEOUT_MS = 5_000;

  /**
   * Never fails: a bad message becomes a {@link SocketCommand.Invalid}, with its id if it has one.
   */
  static SocketRequest parse(InboundMessage message, WebLimits limits) {
    try {
      if (message.isTruncated()) {
        throw message.bytes().length < limits.requestBytes()
            ? WebError.unauthorized(
                "A message this large needs a token first; send it with the op auth")
            : WebError.tooLarge("A message can have at most " + limits.requestBytes() + " bytes");
      }
      if (!message.isText()) {
        throw WebError.badRequest("Send JSON in text frames, not in binary ones");
      }
      JsonFields fields = JsonValue.parse(message.bytes(), "").fields();
      return new SocketRequest(name(fields, "id"), command(fields));
    } catch (RuntimeException invalid) {
      Map<String, String> found = extractOpAndId(message.bytes());
      return new SocketRequest(
          found.get("id"), new SocketCommand.Invalid(invalid, "subscribe".equals(found.get("op"))));
    }
  }

  private static SocketCommand command(JsonFields fields) {
    String op = fields.require("op").string();
    return switch (op) {
      // Unknown fields are allowed, so that a newer client can learn what this server supports.
      case "hello" -> new SocketCommand.Hello();
      case "ping" -> new SocketCommand.Ping();
      case "auth" ->
          new SocketCommand.Auth(
              new Secret(fields.allow("op", "id", "token").require("token").string()));
      case "subscribe" -> subscribe(fields);
      case "get" -> get(fields);
      case "credit" ->
          new SocketCommand.Credit(count(fields.allow("op", "id", "records").require("records")));
      case "commit" ->
          new SocketCommand.Commit(
              OffsetJson.offsets(fields.allow("op", "id", "offsets").require("offsets")));
      case "release" ->
          new SocketCommand.Release(
              fields
                  .allow("op", "id", "offsets")
                  .find("offsets")
                  .map(OffsetJson::offsets)
                  .orElse(Map.of()));
      case "unsubscribe" -> {
        fields.allow("op", "id").require("id");
        yield new SocketCommand.Unsubscribe();
      }
      case "produce" ->
          new SocketCommand.Produce(
              fields
                  .allow("op", "id", "topic", "records", "idempotencyKey", "after", "validateOnly")
                  .require("topic")
                  .string(),
              RecordJson.readAll(fields.require("records")),
              name(fields, "idempotencyKey"),
              name(fields, "after"),
              fields.find("validateOnly").map(JsonValue::bool).orElse(false));
      default -> throw WebError.badRequest("There is no op " + JsonValue.quote(op));
    };
  }

  private static SocketCommand subscribe(JsonFields fields) {
    fields
        .allow(
            "op",
            "id",
            "topic",
            "from",
            "filter",
            "group",
            "name",
            "rebalanceTimeoutMs",
            "credit",
            "raw")
        .require("id");
    String group = text(fields, "group");
    return new SocketCommand.Subscribe(
        fields.require("topic").string(),
        fields
            .find("from")
            .map(OffsetJson::from)
            .orElse(group == null ? new StartPosition.Latest() : new StartPosition.Earliest()),
        text(fields, "filter"),
        group,
        name(fields, "name"),
        fields
            .find("rebalanceTimeoutMs")
            .map(value -> (int) value.wholeNumber(1, Integer.MAX_VALUE))
            .orElse(DEFAULT_REBALANCE_TIMEOUT_MS),
        fields.find("credit").map(SocketRequest::count).orElse(Subscription.UNLIMITED),
        fields.find("raw").map(JsonValue::bool).orElse(false));
  }

  private static SocketCommand get(JsonFields fields) {
    fields.allow("op", "id", "topic", "key", "keyBase64", "filter", "raw");
    return new SocketCommand.Get(
        fields.require("topic").string(),
        KeyJson.keyOf(text(fields, "key"), text(fields, "keyBase64")),
        text(fields, "filter"),
        fields.find("raw").map(JsonValue::bool).orElse(false));
  }

  private static @Nullable String text(JsonFields fields, String field) {
    return fields.find(field).map(JsonValue::string).orElse(null);
  }

  private static long count(JsonValue value) {
    return value.wholeNumber(0, Long.MAX_VALUE);
  }

  private static @Nullable String name(JsonFields fields, String field) {
    return fields
        .find(field)
        .map(value -> WebLimits.requireName(field, value.string()))
        .orElse(null);
  }

  /** The op and the id of a message that may be truncated, or only partly valid JSON. */
  private static Map<String, String> extractOpAndId(byte[] bytes) {
    Map<String, String> found = new HashMap<>();
    try (JsonParser parser = new JsonFactory().createParser(bytes)) {
      boolean isObject = parser.nextToken() == JsonToken.START_OBJECT;
      while (isObject && found.size() < 2 && parser.nextToken() == JsonToken.FIELD_NAME) {
        String name = parser.currentName();
        if (parser.nextToken() == JsonToken.VALUE_STRING
            && (name.equals("op") || name.equals("id"))
            && parser.getTextLength() <= WebLimits.NAME_LENGTH) {
          found.put(name, parser.getText());
        }
        parser.skipChildren();
      }
    } catch (IOException unreadable) {
      // Keep what was found before the error.
    }
    return found;
  }
}
