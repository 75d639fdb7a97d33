package dev.millrace.cluster.peer;

import dev.millrace.model.WireId;
import java.util.UUID;

/**
 * The response to each handshake and heartbeat.
 *
 * @param reason one line for the sender's operator, or empty
 * @param established whether the responding node has been part of a working cluster since it
 *     started
 * @param incarnation the responding node's
 */
record HandshakeResponse(Kind kind, String reason, boolean established, UUID incarnation) {
  /** Every release must understand every other's rejection, so nothing may be added here. */
  enum Kind {
    @WireId(0)
    ACCEPTED,
    @WireId(1)
    INCOMPATIBLE,
    @WireId(2)
    DUPLICATE,
    @WireId(3)
    REMOVED
  }

  boolean isAccepted() {
    return kind == Kind.ACCEPTED;
  }
}
