package dev.millrace.client.internal.view;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.client.ClientOptions;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.View;
import dev.millrace.client.ViewOptions;
import dev.millrace.client.internal.common.DaemonThreads;
import dev.millrace.client.internal.common.VertxFutures;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;

/** Runs a client's lookups on a few threads, and each of its views on one of its own. */
public final class AsyncViews {
  private static final int THREADS = 4;
  private static final int MAX_WAITING = 100_000;

  private final Vertx vertx;
  private final Connector connector;
  private final KeyLookup lookup;
  private final ExecutorService pool = DaemonThreads.pool("millrace-lookup", THREADS, MAX_WAITING);
  private final Set<DefaultView> views = ConcurrentHashMap.newKeySet();

  public AsyncViews(Vertx vertx, ClientOptions options) {
    this.vertx = vertx;
    connector = new Connector(options);
    lookup = new KeyLookup(connector);
  }

  public Future<Optional<StoredRecord>> get(String topic, byte[] key) {
    long nowNanos = System.nanoTime();
    return VertxFutures.onCallerContext(
        vertx,
        DaemonThreads.submit(
            pool,
            () -> lookup.get(topic, key, nowNanos, () -> false).map(StoredRecord.class::cast)));
  }

  public synchronized Future<View> view(String topic, ViewOptions options) {
    var view = new DefaultView(vertx, connector, topic, options);
    if (pool.isShutdown()) {
      view.stop(null);
    } else {
      views.add(view);
      var unused = view.ended().thenRun(() -> views.remove(view));
      DaemonThreads.start("millrace-view-" + topic, view);
    }
    return VertxFutures.onCallerContext(vertx, view.ready());
  }

  /** Closes the views, and refuses new calls. */
  public synchronized void shutdown() {
    pool.shutdown();
    views.forEach(view -> view.stop(null));
  }

  /** Blocks until the views have ended and the accepted lookups have completed. */
  public void awaitTermination() throws InterruptedException {
    try (lookup) {
      views.forEach(view -> view.ended().join());
      pool.awaitTermination(connector.timeout().toMillis(), MILLISECONDS);
    }
  }
}
