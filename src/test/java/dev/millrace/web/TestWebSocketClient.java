package dev.millrace.web;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.testing.TestBroker;
import java.net.URI;
import java.net.http.WebSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;

/** A WebSocket client whose subscription has the id "s". */
final class TestWebSocketClient implements WebSocket.Listener, AutoCloseable {
  /** The last {@code next} that was seen for each partition. */
  final Map<Integer, Long> next = new TreeMap<>();

  final CompletableFuture<Integer> closeStatus = new CompletableFuture<>();
  final WebSocket socket;

  private final BlockingQueue<String> messages = new LinkedBlockingQueue<>();
  private final StringBuilder parts = new StringBuilder();

  TestWebSocketClient(int port, String... headers) {
    this(new TestHttpClient(port), headers);
  }

  TestWebSocketClient(TestHttpClient http, String... headers) {
    URI uri = http.uri("ws", "/v1/ws");
    var builder = http.client().newWebSocketBuilder();
    for (int i = 0; i < headers.length; i += 2) {
      builder.header(headers[i], headers[i + 1]);
    }
    socket = TestBroker.get(builder.buildAsync(uri, this));
  }

  TestWebSocketClient sendText(String text) {
    TestBroker.get(socket.sendText(text, true));
    return this;
  }

  TestWebSocketClient send(String op, String fields, Object... arguments) {
    return sendText(
        TestJson.text(
            "{'op':'" + op + "','id':'s'" + (fields.isEmpty() ? "" : ",") + fields + "}",
            arguments));
  }

  TestWebSocketClient subscribe(String topic, String fields) {
    send("subscribe", "'topic':'%s'%s", topic, fields.isEmpty() ? "" : "," + fields)
        .expect("subscribed");
    return this;
  }

  JsonNode receive() {
    try {
      String message = messages.poll(20, SECONDS);
      assertThat(message).as("a message").isNotNull();
      JsonNode json = TestJson.parse(message);
      if (json.has("next")) {
        next.put(json.get("partition").asInt(), json.get("next").asLong());
      }
      return json;
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  /** The messages that have come, without waiting for any. */
  List<JsonNode> drain() {
    List<JsonNode> drained = new ArrayList<>();
    while (!messages.isEmpty()) {
      drained.add(receive());
    }
    return drained;
  }

  /** The next message that is not an empty {@code records}, which must have this op. */
  JsonNode expect(String op) {
    JsonNode message = receive();
    while (message.has("next") && message.get("records").isEmpty()) {
      message = receive();
    }
    assertThat(message.get("op").asText()).as(message::toString).isEqualTo(op);
    return message;
  }

  JsonNode expectError(String code) {
    JsonNode error = expect("error");
    assertThat(error.get("code").asText()).as(error::toString).isEqualTo(code);
    return error;
  }

  List<JsonNode> take(int count) {
    List<JsonNode> records = new ArrayList<>();
    while (records.size() < count) {
      expect("records").get("records").forEach(records::add);
    }
    assertThat(records.size()).isEqualTo(count);
    return records;
  }

  /** Waits until the offsets add up to the total, and fails if a record comes on the way. */
  void expectNothingUpTo(long total) {
    while (next.values().stream().mapToLong(at -> at).sum() < total) {
      assertThat(receive().get("records")).isEmpty();
    }
  }

  /** Checks that the server has handled all that was sent, and has sent nothing more. */
  void expectNothing() {
    send("ping", "").expect("pong");
  }

  @Override
  public CompletionStage<?> onText(WebSocket webSocket, CharSequence data, boolean last) {
    parts.append(data);
    if (last) {
      messages.add(parts.toString());
      parts.setLength(0);
    }
    webSocket.request(1);
    return null;
  }

  @Override
  public CompletionStage<?> onClose(WebSocket webSocket, int status, String reason) {
    closeStatus.complete(status);
    return null;
  }

  @Override
  public void close() {
    socket.abort();
  }
}
