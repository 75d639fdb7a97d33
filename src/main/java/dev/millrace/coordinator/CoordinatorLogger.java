package dev.millrace.coordinator;

import dev.millrace.bus.Loop;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs a coordinator's messages for the operator, one line each. */
public final class CoordinatorLogger {
  private static final long WARNING_INTERVAL_MS = 1_000;

  private final Logger log;
  private final Loop loop;
  private long nextWarningMs = Long.MIN_VALUE;

  public CoordinatorLogger(Class<?> source, Loop loop) {
    log = LoggerFactory.getLogger(source);
    this.loop = loop;
  }

  public void info(String text) {
    log.info("{}", oneLine(text));
  }

  /** Rate-limited, because a client can cause these warnings again and again. */
  public void warn(String text) {
    if (loop.monotonicMs() >= nextWarningMs) {
      nextWarningMs = loop.monotonicMs() + WARNING_INTERVAL_MS;
      log.warn("{}", oneLine(text));
    }
  }

  /** Ids come from clients, which must not be able to forge further log lines. */
  private static String oneLine(String text) {
    return text.replaceAll("\\p{Cntrl}", "?");
  }
}
