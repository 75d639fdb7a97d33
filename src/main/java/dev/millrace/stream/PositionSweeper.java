package dev.millrace.stream;

import dev.millrace.bus.Loop;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;

/**
 * Tells one loop's live subscribers their positions, lazily. A record that is not for a subscriber
 * costs it nothing, but a position that never moved would make for a long catch-up after a
 * reconnect. So the sweeper goes round them at a fixed cost, the more slowly the more there are.
 */
final class PositionSweeper {
  private static final long TICK_MS = 100;
  private static final long MIN_PASS_MS = 500;
  private static final int WRITES_PER_TICK = 10;
  private static final int VISITS_PER_TICK = 1000;

  /** A subscriber's further messages share its socket write. */
  private static final int MESSAGES_PER_WRITE = 16;

  /** The one in progress, one that skips those who were just told, and one that tells them. */
  private static final int PASSES_AFTER_ADVANCE = 3;

  private final Loop loop;
  private final Collection<Subscription> subscriptions;
  private Iterator<Subscription> pass = Collections.emptyIterator();
  private long passStartMs;
  private int passesLeft;

  /** {@code subscriptions} must be a view of the loop's open ones. */
  PositionSweeper(Loop loop, Collection<Subscription> subscriptions) {
    this.loop = loop;
    this.subscriptions = subscriptions;
  }

  void onAdvanced() {
    if (passesLeft == 0) {
      loop.after(TICK_MS, this::tick);
    }
    passesLeft = PASSES_AFTER_ADVANCE;
  }

  private void tick() {
    if (!pass.hasNext()) {
      pass = List.copyOf(subscriptions).iterator();
      passStartMs = loop.monotonicMs();
    }
    for (int visits = 0, writes = 0;
        pass.hasNext() && visits < VISITS_PER_TICK && writes < WRITES_PER_TICK;
        visits++) {
      writes += (pass.next().sweepPositions() + MESSAGES_PER_WRITE - 1) / MESSAGES_PER_WRITE;
    }
    if (pass.hasNext()) {
      loop.after(TICK_MS, this::tick);
    } else if (--passesLeft > 0) {
      loop.after(Math.max(TICK_MS, passStartMs + MIN_PASS_MS - loop.monotonicMs()), this::tick);
    } else {
      pass = Collections.emptyIterator();
    }
  }
}
