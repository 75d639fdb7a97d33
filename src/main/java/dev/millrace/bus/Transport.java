package dev.millrace.bus;

/** The ways from one node to another. An answer comes back the way that its question went. */
public enum Transport {
  /** The clustered event bus, for what web clients ask. */
  BUS,
  /**
   * The peer link, for replication, the controller and transactions, which must not need Hazelcast.
   */
  PEER
}
