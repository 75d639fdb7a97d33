package dev.millrace.group.api;

import dev.millrace.model.WireId;

/** Kafka's two group protocols, which differ in who assigns the partitions. */
public enum GroupProtocol {
  /** The group's leader assigns. A group that only ever stored offsets counts as classic too. */
  @WireId(0)
  CLASSIC("classic"),
  /** The broker assigns (KIP-848). WebSocket members belong to such groups. */
  @WireId(1)
  CONSUMER("consumer");

  private final String label;

  GroupProtocol(String label) {
    this.label = label;
  }

  /** The value of a Kafka consumer's {@code group.protocol}. */
  public String label() {
    return label;
  }
}
