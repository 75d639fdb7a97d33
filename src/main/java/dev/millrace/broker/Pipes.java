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
import java.util.Map;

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
            })
        .map(pipes -> pipes.stream().map(pipe -> asSeenBy(who, pipe)).toList());
  }

  /** An error may quote a record. Whoever may alter the cluster could give themselves any right. */
  private PipeReport asSeenBy(Principal who, PipeReport pipe) {
    Map<String, String> fields = pipe.fields();
    String topic = fields.getOrDefault("from.topic", fields.getOrDefault("to.topic", ""));
    return authorizer.may(who, Operation.ALTER, Resource.CLUSTER)
            || authorizer.may(who, Operation.READ, Resource.topic(topic))
        ? pipe
        : pipe.withErrorText("It takes READ on the pipe's records to see this error");
  }

  /** For the pipes' own verticle. Answers false if another change came first. */
  public Future<Boolean> store(SwapPipe swap) {
    return controller.ask(swap);
  }
}
