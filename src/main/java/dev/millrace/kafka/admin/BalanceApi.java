package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.kafka.protocol.JsonApi;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.metadata.controller.ControllerRequest.Balance;
import dev.millrace.metadata.controller.ControllerRequest.BalancePlan;
import io.vertx.core.Future;

/** Balance, which spreads replicas and leaders over the nodes. */
record BalanceApi(Broker broker) implements JsonApi {
  @Override
  public Future<byte[]> respond(RequestContext context, JsonFields request) {
    request.allow("keepPlaced", "dryRun");
    var balance = new Balance(isSet(request, "keepPlaced"), isSet(request, "dryRun"));
    return broker.nodes().balance(context.principal(), balance).map(BalanceApi::toJson);
  }

  private static boolean isSet(JsonFields request, String name) {
    return request.find(name).map(JsonValue::bool).orElse(false);
  }

  private static byte[] toJson(BalancePlan plan) {
    JsonWriter json = new JsonWriter().beginObject();
    return json.objects(
            "moves",
            plan.moves(),
            move ->
                json.field("topic", move.topic())
                    .field("partition", move.partition())
                    .numbers("from", move.from())
                    .numbers("to", move.to()))
        .field("remaining", plan.remaining())
        .endObject()
        .toBytes();
  }
}
