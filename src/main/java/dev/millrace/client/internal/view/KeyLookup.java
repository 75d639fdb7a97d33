package dev.millrace.client.internal.view;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import io.vertx.core.json.JsonObject;
import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Base64;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Looks up keys. It blocks, and keeps a connection for each thread that has called at once. */
public final class KeyLookup implements AutoCloseable {
  /** A broker closes the connection on a request of over 8 MiB. */
  private static final int MAX_KEY_BYTES = 4 << 20;

  private final Connector connector;
  private final Deque<BrokerConnection> idle = new ArrayDeque<>();
  private volatile boolean closed;

  public KeyLookup(Connector connector) {
    this.connector = connector;
  }

  /**
   * Retries for the client's timeout from {@code sinceNanos}.
   *
   * @param onPending called whenever a broker says that it is still at work, as when it builds the
   *     topic's key table. If it returns true, the timeout starts again.
   */
  public Optional<ViewRecord> get(
      String topic, byte[] key, long sinceNanos, BooleanSupplier onPending) {
    if (key.length > MAX_KEY_BYTES) {
      throw new MillraceException(
          Code.TOO_LARGE, "A lookup's key may have " + MAX_KEY_BYTES + " bytes, not " + key.length);
    }
    var request =
        new JsonObject()
            .put("topic", topic)
            .put("keyBase64", Base64.getEncoder().encodeToString(key));
    long startNanos = sinceNanos;
    var failure =
        new MillraceException(Code.UNAVAILABLE, "Earlier lookups took all of the timeout");
    for (int failures = 0; System.nanoTime() - startNanos < connector.timeout().toNanos(); ) {
      try {
        JsonObject response = call(request);
        if (!response.getBoolean("pending", false)) {
          return Optional.ofNullable(response.getJsonObject("record"))
              .map(json -> new ViewRecord(topic, response.getString("topicId"), json));
        }
        failure =
            new MillraceException(
                Code.UNAVAILABLE, "The broker is still reading the keys of '" + topic + "'");
        startNanos = onPending.getAsBoolean() ? System.nanoTime() : startNanos;
      } catch (IOException | MillraceException e) {
        failure = Connector.requireRetryable(e);
        LockSupport.parkNanos(MILLISECONDS.toNanos(Connector.backoffMs(failures++)));
      }
    }
    throw failure;
  }

  /** A lookup that is under way fails when it next wakes. */
  @Override
  public synchronized void close() {
    closed = true;
    idle.forEach(BrokerConnection::close);
    idle.clear();
  }

  private JsonObject call(JsonObject request) throws IOException {
    BrokerConnection kept = takeIdle();
    BrokerConnection connection = kept != null ? kept : connector.connect(() -> closed);
    try {
      JsonObject response =
          connection.call(BrokerConnection.GET_KEY, request.put("waitMs", connection.waitMs()));
      keep(connection);
      return response;
    } catch (IOException | RuntimeException e) {
      // Neither a refusal nor the closing of an idle connection is a reason to ask another broker.
      if ((kept != null && e instanceof EOFException)
          || (e instanceof MillraceException refusal && !refusal.isRetryable())) {
        connection.close();
      } else {
        connector.abandon(connection);
      }
      throw e;
    }
  }

  private synchronized @Nullable BrokerConnection takeIdle() {
    return idle.pollLast();
  }

  private synchronized void keep(BrokerConnection connection) {
    idle.add(connection);
    if (closed) {
      close();
    }
  }
}
