package dev.millrace.web.rest;

import dev.millrace.json.JsonWriter;
import dev.millrace.web.common.WebError;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Ends responses in the form of Confluent's Schema Registry API. */
public final class RegistryResponses {
  /** With those that its clients try and we do not have, since they go by the error's code. */
  private static final Pattern PATHS =
      Pattern.compile("/+(subjects|schemas|compatibility|config|mode|contexts|associations)(/.*)?");

  private RegistryResponses() {}

  public static boolean isRegistryPath(@Nullable String path) {
    return path != null && PATHS.matcher(path).matches();
  }

  public static void sendError(HttpServerResponse response, WebError error) {
    int status = error.status();
    boolean isAboutAccess = status == 401 || status == 403;
    sendError(response, status, isAboutAccess ? status * 100 + 1 : status, error.message());
  }

  public static void sendError(HttpServerResponse response, int status, int code, String message) {
    var json = new JsonWriter().beginObject().field("error_code", code).field("message", message);
    send(response, status, json.endObject().toBytes());
  }

  public static void send(HttpServerResponse response, int status, byte[] body) {
    if (!response.headWritten() && !response.closed()) {
      response
          .setStatusCode(status)
          .putHeader(HttpHeaders.CONTENT_TYPE, "application/vnd.schemaregistry.v1+json")
          .putHeader(HttpHeaders.CACHE_CONTROL, "no-store")
          .putHeader("X-Content-Type-Options", "nosniff")
          .end(Buffer.buffer(body));
    }
  }
}
