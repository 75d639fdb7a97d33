package dev.millrace.web.socket;

import com.google.common.collect.Maps;
import dev.millrace.json.JsonWriter;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.seek.ViewToken;
import dev.millrace.web.common.WebError;
import java.util.Collection;
import java.util.Set;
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

  /** Tells a view to forget the keys of these partitions. A group's member gets no token. */
  void reset(Collection<Integer> partitions, StartOffsets start, @Nullable ViewToken token) {
    Set<Integer> included = Set.copyOf(partitions);
    send(
        "reset",
        json -> {
          json.numbers("partitions", partitions)
              .offsets("offsets", Maps.filterKeys(start.offsets(), included::contains))
              .offsets("ends", Maps.filterKeys(start.ends(), included::contains));
          if (token != null) {
            json.field("view", token.toString());
          }
        });
  }

  private JsonWriter begin(String op) {
    JsonWriter json = new JsonWriter().beginObject().field("op", op);
    return id == null ? json : json.field("id", id);
  }
}
