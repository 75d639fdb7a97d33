package dev.millrace.web.access;

import dev.millrace.web.common.WebBackend;
import dev.millrace.web.rest.HttpCall;
import io.vertx.core.Future;

/** Revokes a token. */
public record RevocationRoutes(WebBackend backend) {
  public Future<Void> revoke(HttpCall call) {
    return call.body(backend, fields -> fields)
        .compose(request -> backend.broker().tokenRevoker().revoke(call.principal(), request))
        .compose(expiresMs -> call.respond(200, json -> json.field("expires", expiresMs)));
  }
}
