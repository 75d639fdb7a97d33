package dev.millrace.bus;

import io.vertx.core.Context;

/** Gives each of a node's verticles its {@link Loop}. */
public record LoopFactory(WorkerPools pools, MessageRouter router) {
  public Loop on(Context context) {
    return new VertxLoop(context, pools, router);
  }
}
