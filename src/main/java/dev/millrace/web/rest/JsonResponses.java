package dev.millrace.web.rest;

import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.web.common.WebError;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import java.util.function.Consumer;

/** Ends responses with a JSON object. */
public final class JsonResponses {
  private JsonResponses() {}

  public static void sendError(HttpServerResponse response, WebError error) {
    if (error.isRetryable() && !response.headWritten()) {
      response.putHeader(HttpHeaders.RETRY_AFTER, "1");
    }
    if (error.status() == 401 && !response.headWritten()) {
      response.putHeader("WWW-Authenticate", "Bearer");
    }
    send(response, error.status(), error::writeFields);
  }

  public static void sendUnknownRoute(RoutingContext context) {
    String path = JsonValue.quote(String.valueOf(context.request().path()));
    ErrorResponses.send(
        context.request(),
        new WebError(404, "not_found", "There is no route " + path + "; /openapi.json lists them"));
  }

  public static void send(
      HttpServerResponse response, int status, Consumer<JsonWriter> writeFields) {
    JsonWriter json = new JsonWriter().beginObject();
    writeFields.accept(json);
    send(response, status, json.endObject().toBytes());
  }

  static void send(HttpServerResponse response, int status, byte[] json) {
    if (!response.headWritten() && !response.closed()) {
      response
          .setStatusCode(status)
          .putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
          .putHeader(HttpHeaders.CACHE_CONTROL, "no-store")
          .end(Buffer.buffer(json.length + 1).appendBytes(json).appendByte((byte) '\n'));
    }
  }
}
