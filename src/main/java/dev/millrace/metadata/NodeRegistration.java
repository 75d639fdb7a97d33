package dev.millrace.metadata;

/**
 * A node that belongs to the cluster.
 *
 * @param fenced it is starting, stopping or silent, so it leads nothing and is in no in-sync set
 * @param fencedAtVersion the metadata that it must have seen before it is unfenced
 * @param leaving its replicas are being moved away, after which it is removed
 */
public record NodeRegistration(
    NodeInfo node, boolean fenced, long fencedAtVersion, boolean leaving) {
  public int id() {
    return node.id();
  }
}
