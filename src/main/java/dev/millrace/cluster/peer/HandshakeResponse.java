package dev.millrace.cluster.peer;

import java.util.UUID;

/**
 * The answer to each heartbeat.
 *
 * @param reason one line for the caller's operator, or empty
 * @param established whether the answering node has been part of a working cluster since it started
 * @param incarnation the answering node's
 */
record HandshakeResponse(Kind kind, String reason, boolean established, UUID incarnation) {
  /** Every release must understand every other's refusal, so nothing may be added here. */
  enum Kind {
    ACCEPTED,
    INCOMPATIBLE,
    DUPLICATE,
    REMOVED
  }

  boolean isAccepted() {
    return kind == Kind.ACCEPTED;
  }
}
