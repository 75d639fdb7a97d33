package dev.millrace.kafka.net;

import dev.millrace.model.Principal;
import io.netty.buffer.ByteBuf;

/**
 * Holds one connection's next request while its user is over a byte rate. Clients are told how long
 * to wait; this is for those that do not, or that come by other connections.
 */
final class Throttle {
  private final Connections all;
  private final Runnable onPaid;
  private boolean isHolding;

  Throttle(Connections all, Runnable onPaid) {
    this.all = all;
    this.onPaid = onPaid;
  }

  boolean isHolding() {
    return isHolding;
  }

  /** After a "yes", {@code onPaid} runs when it is time to ask again. */
  boolean holds(Principal who, ByteBuf frame) {
    int waitMs = isHolding ? 0 : all.quotaWaitMs(who, frame);
    if (waitMs > 0) {
      isHolding = true;
      all.after(
          waitMs,
          () -> {
            isHolding = false;
            onPaid.run();
          });
    }
    return isHolding;
  }
}
