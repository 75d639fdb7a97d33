package dev.millrace.group.common;

import dev.millrace.coordinator.TimerQueue;
import dev.millrace.coordinator.TimerQueue.Timer;
import dev.millrace.group.api.ConnectionId;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Detects members that are gone: by session timeout, or sooner by the closing of their connections
 * (fast takeover).
 */
public final class MemberSessions {
  /** The time that a member gets, beyond its heartbeat interval, to open a new connection. */
  public static final long RECONNECT_MS = 1_000;

  private static final int MAX_CONNECTIONS = 16;

  private final TimerQueue timers;
  private final Map<ConnectionId, Set<Session>> byConnection = new HashMap<>();

  public MemberSessions(TimerQueue timers) {
    this.timers = timers;
  }

  /**
   * Creates a session, whose timeout starts when it is first renewed.
   *
   * @param onExpiry receives the reason
   * @param onDisconnect runs when the client has closed the last of its connections
   */
  public Session create(Consumer<String> onExpiry, Consumer<Session> onDisconnect) {
    return new Session(onExpiry, onDisconnect);
  }

  /** A connection that the broker closed says nothing about its client. */
  public void onConnectionClosed(ConnectionId connection, boolean byClient) {
    Set<Session> sessions = byConnection.remove(connection);
    if (sessions == null) {
      return;
    }
    for (Session session : sessions) {
      session.connections.remove(connection);
      if (byClient && session.connections.isEmpty()) {
        session.onDisconnect.accept(session);
      }
    }
  }

  /** One member's session timeout and connections. */
  public final class Session {
    private final Timer sessionTimer;
    private final Timer reconnectTimer;
    private final Consumer<Session> onDisconnect;
    private final Set<ConnectionId> connections = new LinkedHashSet<>();

    private Session(Consumer<String> onExpiry, Consumer<Session> onDisconnect) {
      Consumer<String> expire =
          reason -> {
            close();
            onExpiry.accept(reason);
          };
      this.sessionTimer = timers.create(() -> expire.accept("it was silent for a whole session"));
      this.reconnectTimer = timers.create(() -> expire.accept("it closed its connections"));
      this.onDisconnect = onDisconnect;
    }

    /** The member's id came over this connection. */
    public void seenOn(ConnectionId connection) {
      reconnectTimer.cancel();
      if (connections.add(connection)) {
        byConnection.computeIfAbsent(connection, unused -> new LinkedHashSet<>()).add(this);
        if (connections.size() > MAX_CONNECTIONS) {
          forget(connections.iterator().next());
        }
      }
    }

    public void renew(long timeoutMs) {
      sessionTimer.schedule(timeoutMs);
    }

    /**
     * Stops the session timeout while the member waits for a response. A disconnect still counts.
     */
    public void suspend() {
      sessionTimer.cancel();
    }

    /**
     * Expires the session unless the member is seen within its heartbeat interval plus {@link
     * #RECONNECT_MS}.
     */
    public void awaitReconnect(long heartbeatIntervalMs) {
      reconnectTimer.schedule(heartbeatIntervalMs + RECONNECT_MS);
    }

    public void close() {
      sessionTimer.cancel();
      reconnectTimer.cancel();
      List.copyOf(connections).forEach(this::forget);
    }

    private void forget(ConnectionId connection) {
      connections.remove(connection);
      Set<Session> sessions = byConnection.get(connection);
      if (sessions != null && sessions.remove(this) && sessions.isEmpty()) {
        byConnection.remove(connection);
      }
    }
  }
}
