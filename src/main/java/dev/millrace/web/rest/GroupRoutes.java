package dev.millrace.web.rest;

import dev.millrace.broker.Broker;
import dev.millrace.broker.report.GroupJson;
import io.vertx.core.Future;

/** Groups, with their members, offsets and lag. */
public final class GroupRoutes {
  private final Broker broker;

  public GroupRoutes(Broker broker) {
    this.broker = broker;
  }

  public Future<Void> list(HttpCall call) {
    return broker
        .groupReporter()
        .reportAll(call.principal())
        .compose(
            reports ->
                call.respond(
                    200,
                    json -> json.objects("groups", reports, each -> GroupJson.write(json, each))));
  }

  public Future<Void> describe(HttpCall call) {
    return broker
        .groupReporter()
        .report(call.principal(), call.context().pathParam("group"))
        .compose(report -> call.respond(200, json -> GroupJson.write(json, report)));
  }
}
