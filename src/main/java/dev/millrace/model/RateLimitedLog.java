package dev.millrace.model;

import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;

/** Logs each distinct warning at most once a minute, and at most 32 warnings a minute. */
public final class RateLimitedLog {
  private static final long PERIOD_NANOS = TimeUnit.MINUTES.toNanos(1);
  private static final int MAX_PER_PERIOD = 32;

  private final Logger log;
  private final Set<String> logged = new HashSet<>();
  private long periodStartNanos = System.nanoTime();

  public RateLimitedLog(Logger log) {
    this.log = log;
  }

  public synchronized void warn(String message) {
    if (System.nanoTime() - periodStartNanos > PERIOD_NANOS) {
      periodStartNanos = System.nanoTime();
      logged.clear();
    }
    if (logged.size() < MAX_PER_PERIOD && logged.add(message)) {
      log.warn("{}", message);
    }
  }
}
