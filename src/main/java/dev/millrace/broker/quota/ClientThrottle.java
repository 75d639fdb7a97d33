package dev.millrace.broker.quota;

import dev.millrace.bus.Loop;
import dev.millrace.model.Principal;

/** Holds one connection or subscription back, on one timer, while its user is over a byte rate. */
public final class ClientThrottle {
  private final Loop loop;
  private final Runnable onUnthrottled;
  private boolean isThrottled;

  public ClientThrottle(Loop loop, Runnable onUnthrottled) {
    this.loop = loop;
    this.onUnthrottled = onUnthrottled;
  }

  public boolean isThrottled() {
    return isThrottled;
  }

  /** After a "yes", {@code onUnthrottled} runs when it is time to ask again. */
  public boolean maybeThrottle(Principal who, ByteRateQuota quota) {
    int waitMs = isThrottled ? 0 : quota.throttleTimeMs(who, loop);
    if (waitMs > 0) {
      isThrottled = true;
      loop.after(waitMs, this::unthrottle);
    }
    return isThrottled;
  }

  private void unthrottle() {
    isThrottled = false;
    onUnthrottled.run();
  }
}
