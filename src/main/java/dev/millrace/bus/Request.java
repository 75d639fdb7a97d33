package dev.millrace.bus;

/**
 * A question from one verticle to another, answered by an {@code R}.
 *
 * <p>Requests and answers are records of primitives, strings, UUIDs, enums, byte arrays, lists,
 * sets, maps with string or number keys, other records, sealed interfaces of records, {@code
 * ByteBuf}s and {@code Payload}s. Their class and component names are their names on the wire.
 * Counted bytes pass to the receiver, who releases them.
 *
 * @param <R> the answer, or {@code Void}
 */
public interface Request<R> {
  long DEFAULT_TIMEOUT_MS = 3000;

  /** How long to wait for another node's answer. An answer from this node is always waited for. */
  default long rpcTimeoutMs() {
    return DEFAULT_TIMEOUT_MS;
  }

  /** How it travels to another node. */
  default Transport transport() {
    return Transport.BUS;
  }
}
