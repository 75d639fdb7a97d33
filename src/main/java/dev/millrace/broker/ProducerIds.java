package dev.millrace.broker;

import dev.millrace.metadata.ControllerClient;
import dev.millrace.metadata.ControllerRequest.ReserveProducerIds;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.access.ResourceType;
import dev.millrace.model.Principal;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;

/** Hands out producer ids from blocks, so that the controller flushes once for a thousand. */
public final class ProducerIds {
  private static final int BLOCK = 1000;

  private final ControllerClient controller;
  private final Authorizer authorizer;
  private @Nullable Future<Long> block;
  private int taken;

  ProducerIds(ControllerClient controller, Authorizer authorizer) {
    this.authorizer = authorizer;

    this.controller = controller;
  }

  /** An id that was never given out before, crashes included. */
  public Future<Long> next(Principal who) {
    if (!authorizer.may(who, Operation.IDEMPOTENT_WRITE, Resource.CLUSTER)
        && !authorizer.mayAny(who, Operation.WRITE, ResourceType.TOPIC)) {
      return Future.failedFuture(
          authorizer.refusal(who, Operation.IDEMPOTENT_WRITE, Resource.CLUSTER));
    }
    if (block == null || block.failed() || taken == BLOCK) {
      block = controller.ask(new ReserveProducerIds(BLOCK));
      taken = 0;
    }
    int place = taken++;
    return block.map(first -> first + place);
  }
}
