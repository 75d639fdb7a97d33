package dev.millrace.metadata.controller;

import dev.millrace.bus.LoopFactory;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;

/** Runs a node's {@link Controller} on an event loop. */
public final class ControllerVerticle extends VerticleBase {
  private final LoopFactory loops;
  private final Controller.Dependencies dependencies;

  public ControllerVerticle(LoopFactory loops, Controller.Dependencies dependencies) {
    this.loops = loops;
    this.dependencies = dependencies;
  }

  @Override
  public Future<?> start() {
    return new Controller(loops.on(context), dependencies).start();
  }
}
