package dev.millrace.pipe.run;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.PipeReport.Counts;
import dev.millrace.broker.PipeReport.Trouble;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a pipe has done on this node. Every message passes through here, to lose its secrets. */
public final class Vitals {
  private static final Logger LOG = LoggerFactory.getLogger(Vitals.class);
  private static final int MOST_SECRETS = 100;
  private static final int MOST_CHARS = 1000;
  private static final long LOG_EVERY_MS = 10_000;

  private final String pipe;
  private final int node;
  private final Set<String> secrets = new LinkedHashSet<>();
  private final AtomicReference<Counts> counts = new AtomicReference<>(Counts.NONE);
  private volatile @Nullable Trouble lastError;
  private long loggedMs;

  public Vitals(String pipe, int node) {
    this.pipe = pipe;
    this.node = node;
  }

  public Counts counts() {
    return requireNonNull(counts.get());
  }

  public @Nullable Trouble lastError() {
    return lastError;
  }

  public synchronized void hide(@Nullable String secret) {
    if (secret != null && !secret.isBlank()) {
      secrets.remove(secret);
      secrets.add(secret);
      if (secrets.size() > MOST_SECRETS) {
        secrets.remove(secrets.iterator().next());
      }
    }
  }

  void count(Counts more) {
    counts.accumulateAndGet(more, Counts::plus);
  }

  /** One short line without secrets. */
  synchronized String shown(String message) {
    String text = message;
    for (String secret :
        secrets.stream().sorted(Comparator.comparingInt(it -> -it.length())).toList()) {
      text = text.replace(secret, "***");
    }
    text = text.replaceAll("[\\s\\p{Cntrl}]+", " ").strip();
    return text.length() > MOST_CHARS ? text.substring(0, MOST_CHARS) + "..." : text;
  }

  /** For what may happen many times a second, so it is not logged each time. */
  synchronized void note(String message) {
    long nowMs = System.currentTimeMillis();
    lastError = new Trouble(shown(message), nowMs, node);
    if (Math.abs(nowMs - loggedMs) >= LOG_EVERY_MS) {
      loggedMs = nowMs;
      LOG.warn("Pipe {}: {}", pipe, shown(message));
    }
  }

  synchronized void alarm(String message) {
    loggedMs = 0;
    note(message);
  }
}
