package dev.millrace.broker.quota;

import dev.millrace.bus.Loop;
import dev.millrace.model.Principal;
import io.vertx.core.Future;
import io.vertx.core.Promise;

/** Throttles one connection or subscription, on one timer, while it is over a quota. */
public final class ClientThrottle {
  /** A long wait is checked this often, since the quota may be raised or removed meanwhile. */
  private static final int RECHECK_MS = 1000;

  private final Loop loop;
  private final Runnable onUnthrottled;
  private boolean isThrottled;

  public ClientThrottle(Loop loop, Runnable onUnthrottled) {
    this.loop = loop;
    this.onUnthrottled = onUnthrottled;
  }

  /** Completes when a web client has waited out its present throttle time, or has none left. */
  public static Future<Void> waitOut(Principal principal, ByteRateQuota quota, Loop loop) {
    Promise<Void> waited = Promise.promise();
    waitOut(principal, quota, loop, Integer.MAX_VALUE, waited);
    return waited.future();
  }

  private static void waitOut(
      Principal principal, ByteRateQuota quota, Loop loop, int atMostMs, Promise<Void> waited) {
    int waitMs = Math.min(atMostMs, quota.throttleTimeMs(principal, loop));
    if (waitMs == 0) {
      waited.succeed();
    } else {
      int stepMs = Math.min(waitMs, RECHECK_MS);
      loop.after(stepMs, () -> waitOut(principal, quota, loop, waitMs - stepMs, waited));
    }
  }

  public boolean isThrottled() {
    return isThrottled;
  }

  /**
   * Whether the client is throttled. If so, {@code onUnthrottled} runs when it is time to check
   * again.
   */
  public boolean maybeThrottle(Principal principal, String clientId, ByteRateQuota quota) {
    int waitMs = isThrottled ? 0 : quota.record(principal, clientId, 0, loop);
    if (waitMs > 0) {
      isThrottled = true;
      loop.after(Math.min(waitMs, RECHECK_MS), this::unthrottle);
    }
    return isThrottled;
  }

  private void unthrottle() {
    isThrottled = false;
    onUnthrottled.run();
  }
}
