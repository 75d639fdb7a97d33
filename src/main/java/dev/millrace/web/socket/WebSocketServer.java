package dev.millrace.web.socket;

import dev.millrace.bus.Clock;
import dev.millrace.bus.PauseAwareClock;
import dev.millrace.security.Authentication;
import dev.millrace.web.common.WebBackend;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServerRequest;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Accepts one loop's WebSockets, checks that they are alive, and closes them at shutdown. */
public final class WebSocketServer {
  private static final long LIVENESS_CHECK_MS = 500;

  private final WebBackend backend;
  private final WebSocketTransport.FlushBatch flushBatch;
  private final Set<WebSocketConnection> open = new HashSet<>();
  private final Clock clock;
  private boolean stopping;

  public WebSocketServer(Context context, WebBackend backend) {
    this.backend = backend;
    flushBatch = new WebSocketTransport.FlushBatch(context);
    // A paused loop sends no pings and reads no pongs, so its pause must not count as its clients'
    // silence.
    clock = new PauseAwareClock(backend.loop()::monotonicMs, backend.loop()::nowMs);
    backend.loop().every(LIVENESS_CHECK_MS, this::checkLiveness);
    if (backend.broker().authorizer().isEnabled()) {
      backend
          .broker()
          .topics()
          .onChange(() -> List.copyOf(open).forEach(WebSocketConnection::revalidateIdentity));
    }
  }

  /** The request must be a valid opening handshake. */
  public void accept(HttpServerRequest request, Authentication authentication, String host) {
    request.toWebSocket().onSuccess(socket -> add(request.connection(), authentication, host));
  }

  /** Sends every client a "going away" close frame, and completes when all are closed. */
  public Future<?> close() {
    stopping = true;
    List<WebSocketConnection> all = List.copyOf(open);
    all.forEach(WebSocketServer::closeGoingAway);
    return Future.join(all.stream().map(WebSocketConnection::closed).toList());
  }

  private void add(HttpConnection upgraded, Authentication authentication, String host) {
    var connection =
        new WebSocketConnection(upgraded, flushBatch, backend, clock, authentication, host);
    open.add(connection);
    connection.closed().onComplete(unused -> open.remove(connection));
    if (stopping) {
      closeGoingAway(connection);
    }
  }

  private static void closeGoingAway(WebSocketConnection connection) {
    connection.close(WebSocketConnection.GOING_AWAY, "The server is stopping");
  }

  private void checkLiveness() {
    long nowMs = clock.monotonicMs();
    List.copyOf(open).forEach(connection -> connection.checkLiveness(nowMs));
  }
}
