package dev.millrace.model;

import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;

/** Logs each distinct warning once a minute, and only so many. */
public final class Complaints {
  private static final long PERIOD_NANOS = TimeUnit.MINUTES.toNanos(1);
  private static final int MAX_PER_PERIOD = 32;

  private final Logger log;
  private final Set<String> said = new HashSet<>();
  private long periodStartNanos = System.nanoTime();

  public Complaints(Logger log) {
    this.log = log;
  }

  public synchronized void warn(String message) {
    if (System.nanoTime() - periodStartNanos > PERIOD_NANOS) {
      periodStartNanos = System.nanoTime();
      said.clear();
    }
    if (said.size() < MAX_PER_PERIOD && said.add(message)) {
      log.warn("{}", message);
    }
  }
}
