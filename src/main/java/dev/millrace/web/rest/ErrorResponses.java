package dev.millrace.web.rest;

import dev.millrace.json.JsonWriter;
import dev.millrace.web.common.WebError;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.util.Objects;
import java.util.regex.Pattern;

/** Answers a request that has failed, in the form that its client can act on. */
public final class ErrorResponses {
  private static final Pattern EVENT_STREAM = Pattern.compile("/v1/topics/[^/]+/events/?");
  private static final int TOO_MANY_REQUESTS = 429;

  private ErrorResponses() {}

  /**
   * An {@code EventSource} gives up for good on any status but 200. So after a passing fault it
   * gets a stream that holds only the error, and connects again when that ends.
   */
  public static void send(HttpServerRequest request, WebError error) {
    HttpServerResponse response = request.response();
    if (RegistryResponses.isRegistryPath(request.path())) {
      RegistryResponses.sendError(response, error);
      return;
    }
    boolean isPassing = error.isRetryable() || error.status() == TOO_MANY_REQUESTS;
    if (!isPassing || !isEventStream(request) || response.headWritten() || response.closed()) {
      JsonResponses.sendError(response, error);
      return;
    }
    // An event without an id would make the client forget where to resume.
    String id = Objects.requireNonNullElse(request.getHeader("Last-Event-ID"), "");
    response
        .putHeader(HttpHeaders.CONTENT_TYPE, "text/event-stream; charset=utf-8")
        .putHeader(HttpHeaders.CACHE_CONTROL, "no-store")
        .end(
            Buffer.buffer("retry: 1000\nevent: error\nid: " + id + "\ndata: ")
                .appendBytes(
                    error.writeFields(new JsonWriter().beginObject()).endObject().toBytes())
                .appendString("\n\n"));
  }

  private static boolean isEventStream(HttpServerRequest request) {
    return request.method().equals(HttpMethod.GET)
        && EVENT_STREAM.matcher(String.valueOf(request.path())).matches();
  }
}
