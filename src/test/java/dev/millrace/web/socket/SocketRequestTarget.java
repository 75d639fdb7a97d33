package dev.millrace.web.socket;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.fuzz.Choices;
import dev.millrace.fuzz.Jackson;
import dev.millrace.fuzz.Oracles;
import dev.millrace.fuzz.Target;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.model.BrokerException;
import dev.millrace.stream.seek.StartPosition;
import dev.millrace.web.common.WebError;
import dev.millrace.web.common.WebLimits;
import dev.millrace.web.socket.WebSocketFrameReader.InboundMessage;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** A WebSocket message either means what Jackson finds in it, or is rejected as invalid. */
public final class SocketRequestTarget implements Target {
  private static final WebLimits LIMITS = new WebLimits(200, 1000);

  @Override
  public List<byte[]> seeds() {
    return """
        {"op":"hello"}
        {"op":"ping","id":"p"}
        {"op":"auth","token":"a.b.c"}
        {"op":"subscribe","id":"s","topic":"t","from":"snapshot","filter":"true","raw":true}
        {"op":"subscribe","id":"s","topic":"t","from":{"time":5},"group":"g","name":"n","credit":3}
        {"op":"subscribe","id":"s","topic":"t","from":{"last":5}}
        {"op":"subscribe","id":"s","topic":"t","from":{"offsets":{"0":1},"topicId":"1-2-3-4-5"}}
        {"op":"credit","id":"s","records":10}
        {"op":"commit","id":"s","offsets":{"0":4,"11":0}}
        {"op":"release","id":"s","offsets":{"1":2}}
        {"op":"unsubscribe","id":"s"}
        {"op":"produce","topic":"t","idempotencyKey":"k","records":[{"key":"k","value":{"a":1}}]}
        {"op":"produce","topic":"t","records":[{"base64":"/w==","headers":[{"name":"n"}]}]}
        """
        .lines()
        .map(line -> Choices.seed(line.getBytes(UTF_8), 0))
        .toList();
  }

  @Override
  public void run(Choices input) throws IOException {
    int kind = input.next();
    var message = new InboundMessage(input.rest(), kind != 1, kind == 2);
    SocketRequest request =
        Oracles.allocatingAtMost(
            100_000 + 1000L * message.bytes().length, () -> SocketRequest.parse(message, LIMITS));
    if (request.command() instanceof SocketCommand.Invalid invalid) {
      WebError error = WebError.of(assertInstanceOf(BrokerException.class, invalid.cause()));
      assertTrue(Set.of(400, 401, 413).contains(error.status()), error::toString);
      assertTrue(error.message().length() < 1000, "An error repeats little of its request");
      var response = new JsonWriter().beginObject().field("id", request.id());
      assertTrue(Jackson.accepts(error.writeFields(response).endObject().toBytes(), 1));
    } else {
      assertTrue(message.isText() && !message.isTruncated());
      assertTrue(Jackson.accepts(message.bytes(), JsonValue.MAX_DEPTH + 3));
      JsonNode sent = Jackson.tree(message.bytes());
      assertEquals(sent.path("id").textValue(), request.id());
      assertMeans(sent, request.command());
    }
  }

  private static void assertMeans(JsonNode sent, SocketCommand command) {
    assertEquals(
        sent.get("op").textValue(), command.getClass().getSimpleName().toLowerCase(Locale.ROOT));
    if (command instanceof SocketCommand.Auth auth) {
      assertEquals(sent.get("token").textValue(), auth.token().reveal());
    } else if (command instanceof SocketCommand.Credit credit) {
      assertEquals(sent.get("records").longValue(), credit.records());
    } else if (command instanceof SocketCommand.Commit commit) {
      assertEquals(offsets(sent), commit.offsets());
    } else if (command instanceof SocketCommand.Release release) {
      assertEquals(offsets(sent), release.offsets());
    } else if (command instanceof SocketCommand.Produce produce) {
      assertEquals(sent.get("topic").textValue(), produce.topic());
      assertEquals(sent.get("records").size(), produce.records().size());
      assertEquals(sent.path("idempotencyKey").textValue(), produce.idempotencyKey());
    } else if (command instanceof SocketCommand.Subscribe subscribe) {
      assertEquals(sent.get("topic").textValue(), subscribe.topic());
      assertEquals(sent.path("filter").textValue(), subscribe.filter());
      assertEquals(sent.path("group").textValue(), subscribe.group());
      assertEquals(sent.path("raw").booleanValue(), subscribe.raw());
      if (subscribe.from() instanceof StartPosition.Offsets from) {
        assertEquals(offsets(sent.get("from")), from.offsets());
      }
    }
  }

  private static Map<Integer, Long> offsets(JsonNode holder) {
    Map<Integer, Long> offsets = new HashMap<>();
    for (Map.Entry<String, JsonNode> entry : holder.path("offsets").properties()) {
      offsets.put(Integer.valueOf(entry.getKey()), entry.getValue().longValue());
    }
    return offsets;
  }
}
