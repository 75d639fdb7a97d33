package dev.millrace.drill;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.URI;
import java.net.http.WebSocket;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;

/** A WebSocket to one node, on which every request has the same id. */
final class DrillWebSocket implements WebSocket.Listener, AutoCloseable {
  private final Consumer<JsonNode> onMessage;
  private final StringBuilder parts = new StringBuilder();
  private final WebSocket socket;

  DrillWebSocket(RestClient node, Consumer<JsonNode> onMessage) {
    this.onMessage = onMessage;
    URI uri = URI.create("ws://" + node.address() + "/v1/ws");
    socket = RestClient.CLIENT.newWebSocketBuilder().buildAsync(uri, this).join();
  }

  /** The fields are written with ' for ". */
  synchronized void send(String op, String fields) {
    String message = "{'op':'" + op + "','id':'s'," + fields + "}";
    socket.sendText(message.replace('\'', '"'), true).join();
  }

  @Override
  public CompletionStage<?> onText(WebSocket webSocket, CharSequence data, boolean last) {
    parts.append(data);
    if (last) {
      onMessage.accept(RestClient.parse(parts.toString()));
      parts.setLength(0);
    }
    webSocket.request(1);
    return null;
  }

  @Override
  public void close() {
    socket.abort();
  }
}
