package dev.millrace.kafka.protocol;

import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.protocol.ObjectSerializationCache;

/** The body of a response, written once the connection's earlier responses have been. */
public interface ResponseBody {
  /** For a request that gets no response. */
  ResponseBody NO_RESPONSE = out -> {};

  /** A response with no header, as SASL tokens are after SaslHandshake v0. */
  interface Headerless extends ResponseBody {}

  void writeTo(ResponseWriter out);

  /** Releases what was not written. */
  default void discard() {}

  static ResponseBody of(Message message, short version) {
    return out -> {
      var cache = new ObjectSerializationCache();
      // Sizing fills the cache that writing reads from.
      message.size(cache, version);
      message.write(out, cache, version);
    };
  }
}
