package dev.millrace.client.internal.view;

import dev.millrace.client.MillraceException;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Makes calls that are safe to repeat, on one connection while that lasts. For one thread. */
public final class RetryingCaller implements AutoCloseable {
  private final Connector connector;
  private @Nullable BrokerConnection connection;

  public RetryingCaller(Connector connector) {
    this.connector = connector;
  }

  /** It is tried until the timeout, as Kafka's own calls are. */
  public JsonObject call(short api, JsonObject request) {
    long startNanos = System.nanoTime();
    for (int failures = 0; ; failures++) {
      try {
        if (connection == null) {
          connection = connector.connect(() -> false);
        }
        return connection.call(api, request);
      } catch (IOException | MillraceException e) {
        MillraceException failure = Connector.requireRetryable(e);
        if (connection != null) {
          connector.abandon(connection);
          connection = null;
        }
        if (System.nanoTime() - startNanos >= connector.timeout().toNanos()
            || Thread.currentThread().isInterrupted()) {
          throw failure;
        }
        LockSupport.parkNanos(Duration.ofMillis(Connector.backoffMs(failures)).toNanos());
      }
    }
  }

  @Override
  public void close() {
    if (connection != null) {
      connection.close();
      connection = null;
    }
  }
}
