package dev.millrace.group.api;

/** Where a group stands. */
public enum GroupState {
  EMPTY("Empty"),
  /** A classic group waits for its members to join again. */
  PREPARING_REBALANCE("PreparingRebalance"),
  /** A classic group waits for its leader's assignment. */
  COMPLETING_REBALANCE("CompletingRebalance"),
  /** A broker-assigned group has partitions on their way to another member. */
  RECONCILING("Reconciling"),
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
