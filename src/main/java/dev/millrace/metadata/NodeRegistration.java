package dev.millrace.metadata;

/**
 * A node that is registered with the controller.
 *
 * @param fenced the node is starting, stopping or silent, so it leads nothing and is in no ISR
 * @param fencedAtVersion the metadata version that the node must reach before it is unfenced
 * @param leaving the node's replicas are being reassigned, after which it is removed
 */
public record NodeRegistration(
    NodeInfo node, boolean fenced, long fencedAtVersion, boolean leaving) {
  public int id() {
    return node.id();
  }
}
