package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonWriter;
import dev.millrace.kafka.protocol.JsonApi;
import dev.millrace.kafka.protocol.RequestContext;
import io.vertx.core.Future;

/** ListDamage, which gives the damaged ranges that the nodes know of. */
record ListDamageApi(Broker broker) implements JsonApi {
  @Override
  public Future<byte[]> respond(RequestContext context, JsonFields request) {
    request.allow();
    return broker
        .nodes()
        .damage(context.principal())
        .map(report -> report.writeTo(new JsonWriter().beginObject()).endObject().toBytes());
  }
}
