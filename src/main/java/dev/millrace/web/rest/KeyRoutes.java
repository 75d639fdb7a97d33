package dev.millrace.web.rest;

import dev.millrace.web.common.KeyJson;
import dev.millrace.web.common.WebBackend;
import dev.millrace.web.common.WebError;
import io.vertx.core.Future;

/** Looks up a key's newest record. */
public record KeyRoutes(WebBackend backend) {
  /** The key is the path's last part. */
  public Future<Void> byPath(HttpCall call) {
    // The router's own parameter has lost any bytes that are not UTF-8.
    String path = String.valueOf(call.request().path()).replaceFirst("/+$", "");
    byte[] key =
        QueryParams.decodeBytes(path.substring(path.lastIndexOf('/') + 1).replace("+", "%2B"));
    if (key == null) {
      throw WebError.badRequest("The key is not URL-encoded");
    }
    return lookUp(call, call.query("filter", "raw"), key);
  }

  /** For keys that a path cannot hold, such as {@code ..} or the empty one. */
  public Future<Void> byQuery(HttpCall call) {
    QueryParams query = call.query("key", "keyBase64", "filter", "raw");
    return lookUp(
        call, query, KeyJson.keyOf(query.values().get("key"), query.values().get("keyBase64")));
  }

  private Future<Void> lookUp(HttpCall call, QueryParams query, byte[] key) {
    boolean raw = query.flag("raw");
    String missing =
        "Topic %s has no record with this key, or none that passes the filter"
            .formatted(call.topicName());
    return backend
        .topic(call.principal(), call.topicName())
        .compose(topic -> backend.lookUp(call.principal(), topic, query.filter(), raw, key))
        .onSuccess(
            found ->
                found.ifPresentOrElse(
                    json -> JsonResponses.send(call.response(), 200, json),
                    () ->
                        JsonResponses.sendError(
                            call.response(), new WebError(404, "unknown_key", missing))))
        .mapEmpty();
  }
}
