package dev.millrace.broker.transaction;

import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.access.ResourceType;
import dev.millrace.metadata.controller.ControllerClient;
import dev.millrace.metadata.controller.ControllerRequest.AllocateProducerIds;
import dev.millrace.model.Principal;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;

/** Hands out producer ids from blocks, so that the controller does one fsync for a thousand ids. */
public final class ProducerIdManager {
  private static final int BLOCK_SIZE = 1000;

  private final ControllerClient controller;
  private final Authorizer authorizer;
  private @Nullable Future<Long> block;
  private int taken;

  public ProducerIdManager(ControllerClient controller, Authorizer authorizer) {
    this.authorizer = authorizer;

    this.controller = controller;
  }

  /** An id that was never given out before, crashes included. */
  public Future<Long> next(Principal principal) {
    if (!authorizer.isAllowed(principal, Operation.IDEMPOTENT_WRITE, Resource.CLUSTER)
        && !authorizer.isAllowedOnAny(principal, Operation.WRITE, ResourceType.TOPIC)) {
      return Future.failedFuture(
          authorizer.authorizationError(principal, Operation.IDEMPOTENT_WRITE, Resource.CLUSTER));
    }
    if (block == null || block.failed() || taken == BLOCK_SIZE) {
      block = controller.call(new AllocateProducerIds(BLOCK_SIZE));
      taken = 0;
    }
    int index = taken++;
    return block.map(first -> first + index);
  }
}
