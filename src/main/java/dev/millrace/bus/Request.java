package dev.millrace.bus;

import dev.millrace.model.WireId;

/**
 * A request from one verticle to another, whose response is an {@code R}.
 *
 * <p>A request is a record with a {@link WireId}. Requests and responses are made of primitives,
 * strings, UUIDs, enums, byte arrays, lists, sets, maps with string or number keys, other records,
 * sealed interfaces of records, {@code ByteBuf}s and {@code Payload}s. Reference-counted buffers
 * pass to the receiver, who releases them.
 *
 * <p>Components are sent by position, so they can be renamed freely. Adding, removing or moving one
 * takes a new id or a new protocol version. {@code WireMessagesTest} pins the bytes.
 *
 * @param <R> the response, or {@code Void}
 */
public interface Request<R> {
  long DEFAULT_TIMEOUT_MS = 3000;

  /** How long to wait for another node's response. A call within a node has no timeout. */
  default long rpcTimeoutMs() {
    return DEFAULT_TIMEOUT_MS;
  }

  /** How it travels to another node. */
  default Transport transport() {
    return Transport.BUS;
  }
}
