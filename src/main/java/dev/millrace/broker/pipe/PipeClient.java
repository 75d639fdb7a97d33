package dev.millrace.broker.pipe;

import dev.millrace.audit.AuditEvent;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.bus.Address;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.controller.ControllerClient;
import dev.millrace.metadata.controller.ControllerRequest.CompareAndSetPipe;
import dev.millrace.model.Principal;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;

/** Authorizes pipe requests, and sends them to this node's pipe verticle. */
public final class PipeClient {
  public static final String VERTICLE = "pipes";

  private final RpcEndpoint rpc;
  private final ControllerClient controller;
  private final Authorizer authorizer;

  public PipeClient(RpcEndpoint rpc, ControllerClient controller, Authorizer authorizer) {
    this.rpc = rpc;
    this.controller = controller;
    this.authorizer = authorizer;
  }

  public Future<List<PipeReport>> call(Principal principal, PipeRequest request) {
    return Futures.attempt(() -> authorizeAndSend(principal, request))
        .map(pipes -> pipes.stream().map(pipe -> asSeenBy(principal, pipe)).toList());
  }

  private Future<List<PipeReport>> authorizeAndSend(Principal principal, PipeRequest request) {
    var verticle = new Address(rpc.address().node(), VERTICLE);
    AuditEvent change = PipeEvents.attempt(principal, request);
    if (change == null) {
      authorizer.require(principal, Operation.DESCRIBE, Resource.CLUSTER);
      return rpc.call(verticle, request);
    }
    authorizer.require(principal, Operation.ALTER, Resource.CLUSTER, change);
    return authorizer
        .audit()
        .change(
            change,
            () -> rpc.call(verticle, request),
            unused -> PipeEvents.accepted(change, request));
  }

  /**
   * Hides the last error, which may quote a record, from a caller who may not read the records.
   * Whoever may alter the cluster could grant themselves that.
   */
  private PipeReport asSeenBy(Principal principal, PipeReport pipe) {
    Map<String, String> fields = pipe.fields();
    String topic = fields.getOrDefault("from.topic", fields.getOrDefault("to.topic", ""));
    return authorizer.isAllowed(principal, Operation.ALTER, Resource.CLUSTER)
            || authorizer.isAllowed(principal, Operation.READ, Resource.topic(topic))
        ? pipe
        : pipe.withErrorText("It takes READ on the pipe's records to see this error");
  }

  /** For the pipes' own verticle. Completes with false if another change came first. */
  public Future<Boolean> store(CompareAndSetPipe change) {
    return controller.call(change);
  }
}
