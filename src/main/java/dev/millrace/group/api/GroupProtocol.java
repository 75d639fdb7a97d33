package dev.millrace.group.api;

import dev.millrace.model.WireId;

/** Who decides which member reads what. */
public enum GroupProtocol {
  /** One of the members. A group that only ever stored offsets counts as classic too. */
  @WireId(0)
  CLASSIC("classic"),
  /** The broker. WebSocket members belong to such groups. */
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
