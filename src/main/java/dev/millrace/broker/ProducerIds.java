package dev.millrace.broker;

import dev.millrace.bus.Address;
import dev.millrace.bus.Courier;
import dev.millrace.metadata.ControllerRequest.ReserveProducerIds;
import dev.millrace.model.Principal;
import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;

/** Hands out producer ids from blocks, so that the controller flushes once for a thousand. */
public final class ProducerIds {
  private static final int BLOCK = 1000;

  private final Courier courier;
  private final Address controller;
  private @Nullable Future<Long> block;
  private int taken;

  ProducerIds(Courier courier, Address controller) {
    this.courier = courier;
    this.controller = controller;
  }

  /** An id that was never given out before, crashes included. */
  public Future<Long> next(Principal who) {
    if (block == null || block.failed() || taken == BLOCK) {
      block = courier.ask(controller, new ReserveProducerIds(BLOCK));
      taken = 0;
    }
    int place = taken++;
    return block.map(first -> first + place);
  }
}
