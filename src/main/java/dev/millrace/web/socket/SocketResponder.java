package dev.millrace.web.socket;

import dev.millrace.json.JsonWriter;
import dev.millrace.web.common.WebError;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Sends the messages that carry one request's or subscription's id. */
record SocketResponder(SocketOutput output, @Nullable String id) {
  void send(String op) {
    send(op, json -> {});
  }

  void send(String op, Consumer<JsonWriter> writeFields) {
    JsonWriter json = begin(op);
    writeFields.accept(json);
    output.respond(json.endObject().toBytes());
  }

  /** {@code ended} says that the subscription with this id is over, or never began. */
  void error(Throwable cause, boolean ended) {
    WebError error = WebError.of(cause);
    send(
        "error",
        json ->
            error.writeFields(json).field("retryable", error.isRetryable()).field("ended", ended));
  }

  private JsonWriter begin(String op) {
    JsonWriter json = new JsonWriter().beginObject().field("op", op);
    return id == null ? json : json.field("id", id);
  }
}
