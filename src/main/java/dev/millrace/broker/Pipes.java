package dev.millrace.broker;

import dev.millrace.bus.Address;
import dev.millrace.bus.Courier;
import dev.millrace.metadata.ControllerClient;
import dev.millrace.metadata.ControllerRequest.SwapPipe;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.Principal;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import io.vertx.core.Future;
import java.util.List;

/** Declaring, steering and describing pipes. */
public final class Pipes {
  public static final String VERTICLE = "pipes";

  private final Courier courier;
  private final ControllerClient controller;
  private final Authorizer authorizer;

  Pipes(Courier courier, ControllerClient controller, Authorizer authorizer) {
    this.courier = courier;
    this.controller = controller;
    this.authorizer = authorizer;
  }

  public Future<List<PipeReport>> ask(Principal who, PipeRequest request) {
    boolean onlyLooks =
        request instanceof PipeRequest.ListAll || request instanceof PipeRequest.Describe;
    return Attempt.of(
        () -> {
          authorizer.require(
              who, onlyLooks ? Operation.DESCRIBE : Operation.ALTER, Resource.CLUSTER);
          return courier.ask(new Address(courier.address().node(), VERTICLE), request);
        });
  }

  /** For the pipes' own verticle. Answers false if another change came first. */
  public Future<Boolean> store(SwapPipe swap) {
    return controller.ask(swap);
  }
}
