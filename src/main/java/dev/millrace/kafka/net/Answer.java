package dev.millrace.kafka.net;

import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.protocol.ObjectSerializationCache;

/** The body of a response, written when its turn comes. */
public interface Answer {
  /** For a request that gets no response. */
  Answer SILENCE = out -> {};

  /** One that goes out with no header. */
  interface Bare extends Answer {}

  void writeTo(Output out);

  /** Releases what was not written. */
  default void discard() {}

  static Answer of(Message message, short version) {
    return out -> {
      var cache = new ObjectSerializationCache();
      // Sizing fills the cache that writing reads from.
      message.size(cache, version);
      message.write(out, cache, version);
    };
  }
}
