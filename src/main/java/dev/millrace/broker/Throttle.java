package dev.millrace.broker;

import dev.millrace.bus.Loop;
import dev.millrace.model.Principal;

/** Holds one connection or subscription back, on one timer, while its user is over a byte rate. */
public final class Throttle {
  private final Loop loop;
  private final Runnable onPaid;
  private boolean isHolding;

  public Throttle(Loop loop, Runnable onPaid) {
    this.loop = loop;
    this.onPaid = onPaid;
  }

  public boolean isHolding() {
    return isHolding;
  }

  /** After a "yes", {@code onPaid} runs when it is time to ask again. */
  public boolean holds(Principal who, ByteRate rate) {
    int waitMs = isHolding ? 0 : rate.waitMs(who, loop);
    if (waitMs > 0) {
      isHolding = true;
      loop.after(waitMs, this::release);
    }
    return isHolding;
  }

  private void release() {
    isHolding = false;
    onPaid.run();
  }
}
