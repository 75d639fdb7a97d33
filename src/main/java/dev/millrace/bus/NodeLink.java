package dev.millrace.bus;

import io.netty.buffer.ByteBuf;
import io.vertx.core.Context;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Carries envelopes to another node's {@link MessageRouter#deliver}. It may lose them, and never
 * blocks.
 */
public interface NodeLink {
  /** Where a link leaves what it receives. */
  interface Inbox {
    /**
     * Takes the envelope over, on any thread. Returns the context that it goes to, if there is one:
     * a link that reads on that context's loop saves a change of threads.
     */
    @Nullable Context deliver(ByteBuf envelope);
  }

  /**
   * Called on the event loop of {@code from}. Releases the envelope, also if it fails.
   *
   * @throws IOException if a payload cannot be read, so that nothing was sent
   */
  void send(Context from, Address to, EncodedEnvelope envelope) throws IOException;
}
