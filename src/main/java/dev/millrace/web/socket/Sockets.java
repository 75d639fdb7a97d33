package dev.millrace.web.socket;

import dev.millrace.bus.Clock;
import dev.millrace.bus.ForgivingClock;
import dev.millrace.security.Grant;
import dev.millrace.web.common.Backend;
import dev.millrace.web.common.Problem;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServerRequest;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** One loop's WebSockets. */
public final class Sockets {
  private static final long PULSE_MS = 500;

  private final Backend backend;
  private final Link.Group links;
  private final Set<Connection> open = new HashSet<>();
  private final Clock clock;
  private boolean stopping;

  public Sockets(Context context, Backend backend) {
    this.backend = backend;
    links = new Link.Group(context);
    // While this loop stands still, it sends no pings and reads no answers.
    clock = new ForgivingClock(backend.loop()::steadyMs, backend.loop()::nowMs);
    backend.loop().every(PULSE_MS, this::checkPulses);
    if (backend.broker().authorizer().isOn()) {
      backend
          .broker()
          .topics()
          .onChange(() -> List.copyOf(open).forEach(Connection::reviewStanding));
    }
  }

  /** Refuses a request that is no WebSocket handshake. */
  public void accept(HttpServerRequest request, Grant grant) {
    if (!request.canUpgradeToWebSocket()
        || !"13".equals(request.getHeader("Sec-WebSocket-Version"))
        || request.getHeader("Sec-WebSocket-Key") == null) {
      throw Problem.badRequest(
          "This route is for WebSocket clients; a proxy must pass the Upgrade header on");
    }
    request.toWebSocket().onSuccess(socket -> add(request.connection(), grant));
  }

  /** Tells every client that the node is going away, and completes when all are gone. */
  public Future<?> close() {
    stopping = true;
    List<Connection> all = List.copyOf(open);
    all.forEach(Sockets::dismiss);
    return Future.join(all.stream().map(Connection::closed).toList());
  }

  private void add(HttpConnection upgraded, Grant grant) {
    var connection = new Connection(upgraded, links, backend, clock, grant);
    open.add(connection);
    connection.closed().onComplete(unused -> open.remove(connection));
    if (stopping) {
      dismiss(connection);
    }
  }

  private static void dismiss(Connection connection) {
    connection.close(Connection.GOING_AWAY, "The server is stopping");
  }

  private void checkPulses() {
    long nowMs = clock.steadyMs();
    List.copyOf(open).forEach(connection -> connection.checkPulse(nowMs));
  }
}
