package dev.millrace.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A node's audit trail. It logs each entry, and holds it until it is in the topic. Recording never
 * fails, and never waits for the topic. Thread-safe.
 *
 * <p>The {@code Authorizer} records refusals. Once a change is authorized, make it by {@link
 * #change}.
 */
public final class AuditTrail {
  private static final Logger LOG = LoggerFactory.getLogger(AuditTrail.class);

  private final boolean isEnabled;
  private final int node;
  private final FloodSummarizer summarizer;
  private final EntryQueue queue = new EntryQueue();
  private Runnable wakeWriter = () -> {};
  private long droppedChanges;
  private long droppedOthers;

  public AuditTrail(Config config) {
    isEnabled = config.get(Settings.AUDIT_ENABLED);
    node = config.get(Settings.NODE);
    summarizer =
        new FloodSummarizer(
            config.get(Settings.AUDIT_SUMMARY_MS),
            (timeMs, fields, count) -> add(timeMs, fields, count, false));
  }

  public boolean isEnabled() {
    return isEnabled;
  }

  /** Makes a change, and records it as {@code attempt}, or else how it failed. */
  public <R> Future<R> change(AuditEvent attempt, Supplier<Future<R>> action) {
    return change(attempt, action, unused -> attempt);
  }

  /** {@code accepted} gives the event for the change's result. */
  public <R> Future<R> change(
      AuditEvent attempt, Supplier<Future<R>> action, Function<R, AuditEvent> accepted) {
    return changeEach(attempt, action, result -> List.of(accepted.apply(result)));
  }

  /** For a request that makes several changes. */
  public <R> Future<R> changeEach(
      AuditEvent attempt, Supplier<Future<R>> action, Function<R, List<AuditEvent>> accepted) {
    return Future.succeededFuture()
        .compose(unused -> action.get())
        .andThen(
            ended -> {
              if (ended.succeeded()) {
                accepted.apply(ended.result()).forEach(this::record);
              } else {
                record(attempt.endedBy(ended.cause()));
              }
            });
  }

  /** What may have changed something always gets an entry of its own. The rest is summarised. */
  public void record(AuditEvent event) {
    if (!event.mayHaveChanged()) {
      recordRepeating(event);
    } else if (isEnabled) {
      byte[] fields = EntryFormat.fields(event, true);
      synchronized (this) {
        add(System.currentTimeMillis(), fields, 1, true);
      }
    }
  }

  /** For an event that is summarised even when it is done, since clients repeat it all day. */
  public void recordRepeating(AuditEvent event) {
    if (isEnabled) {
      synchronized (this) {
        summarizer.add(event, System.currentTimeMillis(), monotonicMs());
      }
    }
  }

  /** {@code method} is "password", "token", "session", "certificate" or "oidc". */
  public void loggedIn(String method, Principal principal) {
    recordRepeating(login(method, principal));
  }

  /** For a credential that is genuine, such as a revoked token, and so tells whose it is. */
  public void loginFailed(String method, Principal principal, Throwable failure) {
    recordRepeating(
        login(method, principal)
            .refused(ErrorCode.SASL_AUTHENTICATION_FAILED)
            .with("reason", reasonOf(failure)));
  }

  /**
   * Records a login that was refused.
   *
   * @param user null unless it is known to be a user's name: it may be a mistyped password
   * @param failure its message is recorded, so it must not quote the credential
   */
  public void loginFailed(String method, @Nullable String user, String address, Throwable failure) {
    recordRepeating(
        unauthenticated(user, address, "login." + method).with("reason", reasonOf(failure)));
  }

  /** Records a request that came without a login. */
  public void refusedWithoutLogin(String address, String protocol) {
    recordRepeating(unauthenticated(null, address, "request").with("protocol", protocol));
  }

  /** {@code wake} runs on any thread when an entry comes to an empty queue. It must be quick. */
  public synchronized void setWriter(Runnable wake) {
    wakeWriter = wake;
  }

  /** Queues entries from before a restart, which have been logged already. */
  public synchronized void restore(List<byte[]> entries) {
    entries.forEach(entry -> queue.add(entry, true));
  }

  /** The oldest entries that are not in the topic, up to the one that reaches this size. */
  public synchronized List<byte[]> unwritten(long bytes) {
    return queue.peek(bytes);
  }

  /** This many of the oldest entries are in the topic now. */
  public synchronized void markWritten(int count) {
    queue.remove(count);
    if (queue.hasRoom(true)) {
      reportDropped();
    }
  }

  /** Queues the summaries that are due. Returns whether to call again. */
  public synchronized boolean summarize() {
    summarizer.tick(monotonicMs());
    return summarizer.size() > 0;
  }

  /** Queues all that is only counted so far, as the node stops. */
  public synchronized void flush() {
    summarizer.flush();
    reportDropped();
  }

  private void add(long timeMs, byte[] fields, long count, boolean isChange) {
    byte[] entry = log(timeMs, fields, count);
    if (queue.hasRoom(isChange)) {
      enqueue(entry, isChange);
    } else if (isChange) {
      droppedChanges++;
    } else {
      droppedOthers++;
    }
  }

  private void reportDropped() {
    if (droppedChanges + droppedOthers > 0) {
      AuditEvent gap =
          AuditEvent.of(Principal.NODE, "audit.gap", "node:" + node)
              .with("changes", droppedChanges)
              .with("others", droppedOthers);
      droppedChanges = 0;
      droppedOthers = 0;
      enqueue(log(System.currentTimeMillis(), EntryFormat.fields(gap, true), 1), true);
    }
  }

  private byte[] log(long timeMs, byte[] fields, long count) {
    byte[] entry = EntryFormat.entry(timeMs, node, fields, count);
    LOG.info("{}", new String(entry, UTF_8));
    return entry;
  }

  private void enqueue(byte[] entry, boolean isChange) {
    boolean wasEmpty = queue.isEmpty();
    queue.add(entry, isChange);
    if (wasEmpty) {
      wakeWriter.run();
    }
  }

  private static AuditEvent login(String method, Principal principal) {
    return AuditEvent.of(principal, "login." + method, AuditEvent.CLUSTER)
        .with("groups", principal.groups().isEmpty() ? null : principal.groups())
        .with("tokenIds", principal.tokenIds().isEmpty() ? null : principal.tokenIds());
  }

  private static @Nullable String reasonOf(Throwable failure) {
    return failure instanceof BrokerException known ? known.getMessage() : null;
  }

  private static AuditEvent unauthenticated(@Nullable String user, String address, String action) {
    return new AuditEvent(
        user,
        address,
        action,
        AuditEvent.CLUSTER,
        Outcome.REFUSED,
        ErrorCode.SASL_AUTHENTICATION_FAILED,
        Map.of());
  }

  private static long monotonicMs() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
  }
}
