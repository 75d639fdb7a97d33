package dev.millrace.web.rest;

import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.model.Principal;
import dev.millrace.security.Authentication;
import dev.millrace.web.common.WebBackend;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * One HTTP request, and who it was authenticated as.
 *
 * @param host the client's IP address, as a trusted proxy gives it if there is one
 */
public record HttpCall(RoutingContext context, Authentication authentication, String host) {
  private static final String DECODED_BODY = "decodedBody";

  /** Stands in for a body that came with a Content-Encoding. */
  public static void setDecodedBody(RoutingContext context, Buffer body) {
    context.put(DECODED_BODY, body);
  }

  public Principal principal() {
    return authentication.principal();
  }

  public HttpServerRequest request() {
    return context.request();
  }

  public HttpServerResponse response() {
    return context.response();
  }

  String topicName() {
    return context.pathParam("topic");
  }

  public QueryParams query(String... known) {
    return QueryParams.parse(request().query(), known);
  }

  Buffer decodedBody() {
    Buffer body = context.get(DECODED_BODY, context.body().buffer());
    return body == null ? Buffer.buffer(0) : body;
  }

  public <T> Future<T> body(WebBackend backend, Function<JsonFields, T> reader) {
    byte[] bytes = decodedBody().getBytes();
    return backend.parse(bytes.length, () -> reader.apply(JsonValue.parse(bytes, "").fields()));
  }

  public Future<Void> respond(int status, Consumer<JsonWriter> writeFields) {
    JsonResponses.send(response(), status, writeFields);
    return Future.succeededFuture();
  }
}
