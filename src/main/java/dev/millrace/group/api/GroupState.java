package dev.millrace.group.api;

import dev.millrace.model.WireId;

/** A group's state, as Kafka names it. */
public enum GroupState {
  @WireId(0)
  EMPTY("Empty"),
  /** A classic group waits for its members to join again. */
  @WireId(1)
  PREPARING_REBALANCE("PreparingRebalance"),
  /** A classic group waits for its leader's assignment. */
  @WireId(2)
  COMPLETING_REBALANCE("CompletingRebalance"),
  /** A consumer-protocol group has members that have not reached their target assignment. */
  @WireId(3)
  RECONCILING("Reconciling"),
  @WireId(4)
  STABLE("Stable");

  private final String label;

  GroupState(String label) {
    this.label = label;
  }

  /** As Kafka's tools spell it. */
  public String label() {
    return label;
  }
}
