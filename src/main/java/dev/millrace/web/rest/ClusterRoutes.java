package dev.millrace.web.rest;

import dev.millrace.broker.Broker;
import io.vertx.core.Future;

/** Describes the nodes, the partitions that need attention, and the known damage. */
public final class ClusterRoutes {
  private static final int MAX_LISTED_PARTITIONS = 1000;

  private final Broker broker;

  public ClusterRoutes(Broker broker) {
    this.broker = broker;
  }

  public Future<Void> describe(HttpCall call) {
    return broker
        .nodes()
        .report(call.principal())
        .compose(report -> call.respond(200, json -> report.writeTo(json, MAX_LISTED_PARTITIONS)));
  }
}
