package dev.millrace.simulation.cluster;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxy;
import ch.qos.logback.core.AppenderBase;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.slf4j.LoggerFactory;

/** The log of one run: what was done to the cluster, and what its nodes logged. */
public final class Trace extends AppenderBase<ILoggingEvent> implements AutoCloseable {
  private final Logger product = (Logger) LoggerFactory.getLogger("dev.millrace");
  private final Level levelBefore = product.getLevel();
  private final Thread thread = Thread.currentThread();
  private final EventScheduler scheduler;
  private final List<String> lines = new ArrayList<>();
  private final Map<Coverage, Integer> coverage = new EnumMap<>(Coverage.class);
  private int runningNode;
  private Throwable firstFailure;

  public Trace(EventScheduler scheduler) {
    this.scheduler = scheduler;
    start();
    product.setLevel(Level.INFO);
    product.setAdditive(false);
    product.addAppender(this);
  }

  public void log(String line) {
    lines.add(scheduler.nowMs() + " ms  " + line);
  }

  public void cover(Coverage point) {
    coverage.merge(point, 1, Integer::sum);
  }

  /**
   * For a check that the product calls, since a future of the product's would swallow its failure.
   */
  public void failOnThrow(Runnable check) {
    try {
      check.run();
    } catch (AssertionError | RuntimeException failure) {
      firstFailure = firstFailure == null ? failure : firstFailure;
    }
  }

  void running(int node) {
    runningNode = node;
  }

  /** The product catches what is thrown at it, a broken invariant included, and logs it. */
  void throwWhatWasLogged() {
    if (firstFailure instanceof Invariant.Violation broken) {
      throw broken;
    }
    if (firstFailure != null) {
      throw new AssertionError(Invariant.NOTHING_UNEXPECTED + ": " + firstFailure, firstFailure);
    }
  }

  public List<String> lines() {
    return lines;
  }

  public Map<Coverage, Integer> coverage() {
    return coverage;
  }

  @Override
  protected void append(ILoggingEvent event) {
    if (!Thread.currentThread().equals(thread)) {
      return; // Left over from another test.
    }
    log("node " + runningNode + " logs: " + event.getFormattedMessage());
    if (firstFailure == null
        && event.getThrowableProxy() instanceof ThrowableProxy thrown
        && !(thrown.getThrowable() instanceof IOException)) {
      firstFailure = thrown.getThrowable();
    }
  }

  @Override
  public void close() {
    product.detachAppender(this);
    product.setAdditive(true);
    product.setLevel(levelBefore);
  }
}
