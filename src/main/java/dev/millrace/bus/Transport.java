package dev.millrace.bus;

import dev.millrace.model.WireId;

/** How a message reaches another node. A response returns by the transport of its request. */
public enum Transport {
  /** The clustered event bus, for web clients' requests. */
  @WireId(0)
  BUS,
  /**
   * The peer link, for replication, the controller and transactions, which must not need Hazelcast.
   */
  @WireId(1)
  PEER
}
