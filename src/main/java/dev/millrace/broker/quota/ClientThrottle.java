package dev.millrace.broker.quota;

import dev.millrace.bus.Loop;
import dev.millrace.model.Principal;

/** Throttles one connection or subscription, on one timer, while its user is over a quota. */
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

  /**
   * Whether the client is throttled. If so, {@code onUnthrottled} runs when it is time to check
   * again.
   */
  public boolean maybeThrottle(Principal principal, ByteRateQuota quota) {
    int waitMs = isThrottled ? 0 : quota.throttleTimeMs(principal, loop);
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
