package dev.millrace.broker;

import dev.millrace.metadata.ControllerClient;
import dev.millrace.metadata.ControllerRequest;
import dev.millrace.metadata.ControllerRequest.RemoveNode;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Placement;
import dev.millrace.model.Principal;
import io.vertx.core.Future;
import java.util.OptionalInt;

/** Operating the cluster: which node leads what, and which nodes there are. */
public final class Nodes {
  private final ControllerClient controller;
  private final MetadataView view;

  Nodes(ControllerClient controller, MetadataView view) {
    this.controller = controller;
    this.view = view;
  }

  /** Empty while this node cannot reach a majority. */
  public OptionalInt controller(Principal who) {
    return view.controller();
  }

  /** Elects a leader for a partition, or moves it. */
  public Future<Placement> place(Principal who, ControllerRequest<Placement> request) {
    return controller.ask(request);
  }

  /**
   * Completes once the node's replicas have begun to move away. It is removed when they all have.
   */
  public Future<Integer> remove(Principal who, int node) {
    return controller.ask(new RemoveNode(node));
  }
}
