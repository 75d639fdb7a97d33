package dev.millrace.metadata;

import dev.millrace.model.WireId;

/** Who chose a topic's replicas, which says what the controller may change without a request. */
public enum Placement {
  /** Data format 1 did not record it. The controller replaces this before it moves anything. */
  @WireId(0)
  UNRECORDED,

  /** The topic took the default number of replicas, and follows it as the cluster grows. */
  @WireId(1)
  DEFAULT_COUNT,

  /** A user chose how many replicas there are, and the controller chooses their nodes. */
  @WireId(2)
  GIVEN_COUNT,

  /** A user chose the nodes, so replicas move only on request, or off a node that is removed. */
  @WireId(3)
  GIVEN_NODES
}
