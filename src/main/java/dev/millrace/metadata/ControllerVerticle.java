package dev.millrace.metadata;

import dev.millrace.bus.Loops;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;

/** Runs a node's {@link Controller} on an event loop. */
public final class ControllerVerticle extends VerticleBase {
  private final Loops loops;
  private final Controller.Parts parts;

  public ControllerVerticle(Loops loops, Controller.Parts parts) {
    this.loops = loops;
    this.parts = parts;
  }

  @Override
  public Future<?> start() {
    return new Controller(loops.on(context), parts).start();
  }
}
