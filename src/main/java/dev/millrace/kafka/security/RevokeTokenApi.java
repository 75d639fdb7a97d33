package dev.millrace.kafka.security;

import dev.millrace.broker.auth.TokenRevoker;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonWriter;
import dev.millrace.kafka.protocol.JsonApi;
import dev.millrace.kafka.protocol.RequestContext;
import io.vertx.core.Future;

/** RevokeToken, which takes and gives what the HTTP route does. */
record RevokeTokenApi(TokenRevoker revoker) implements JsonApi {
  @Override
  public Future<byte[]> respond(RequestContext context, JsonFields request) {
    return revoker
        .revoke(context.principal(), request)
        .map(ms -> new JsonWriter().beginObject().field("expires", ms).endObject().toBytes());
  }
}
