package dev.millrace.partition;

import dev.millrace.bus.Address;
import dev.millrace.bus.LoopFactory;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;

/** Runs a {@link PartitionService} on an event loop. */
public final class PartitionVerticle extends VerticleBase {
  private final LoopFactory loops;
  private final Address address;
  private final PartitionService.NodeResources resources;
  private volatile boolean stoppedCleanly;

  @SuppressWarnings("NullAway.Init") // Needs the context, which comes with start().
  private PartitionService service;

  public PartitionVerticle(
      LoopFactory loops, Address address, PartitionService.NodeResources resources) {
    this.loops = loops;
    this.address = address;
    this.resources = resources;
  }

  /** Whether it has stopped with every log flushed. */
  public boolean stoppedCleanly() {
    return stoppedCleanly;
  }

  @Override
  public Future<?> start() {
    service = new PartitionService(loops.on(context), address, resources);
    return service.start();
  }

  @Override
  public Future<?> stop() {
    return service.stop().andThen(flushed -> stoppedCleanly = flushed.result());
  }
}
