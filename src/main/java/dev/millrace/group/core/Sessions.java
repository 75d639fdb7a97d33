package dev.millrace.group.core;

import dev.millrace.coordinator.Alarms;
import dev.millrace.coordinator.Alarms.Alarm;
import dev.millrace.group.api.ConnectionId;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Tells when members are gone: by their silence, or sooner by the closing of their connections. */
public final class Sessions {
  /** What a member gets, beyond its heartbeat gap, to open a new connection. */
  public static final long RECONNECT_MS = 1_000;

  private static final int MAX_CONNECTIONS = 16;

  private final Alarms alarms;
  private final Map<ConnectionId, Set<Session>> byConnection = new HashMap<>();

  public Sessions(Alarms alarms) {
    this.alarms = alarms;
  }

  /**
   * A session that does not run until it is renewed.
   *
   * @param onExpiry is told the reason
   * @param onHangUp runs when the client has closed the last of its connections
   */
  public Session create(Consumer<String> onExpiry, Consumer<Session> onHangUp) {
    return new Session(onExpiry, onHangUp);
  }

  /** A connection that the broker closed says nothing about its client. */
  public void closed(ConnectionId connection, boolean byClient) {
    Set<Session> carried = byConnection.remove(connection);
    if (carried == null) {
      return;
    }
    for (Session session : carried) {
      session.connections.remove(connection);
      if (byClient && session.connections.isEmpty()) {
        session.onHangUp.accept(session);
      }
    }
  }

  /** One member's signs of life. */
  public final class Session {
    private final Alarm silence;
    private final Alarm takeover;
    private final Consumer<Session> onHangUp;
    private final Set<ConnectionId> connections = new LinkedHashSet<>();

    private Session(Consumer<String> onExpiry, Consumer<Session> onHangUp) {
      Consumer<String> expire =
          why -> {
            end();
            onExpiry.accept(why);
          };
      this.silence = alarms.create(() -> expire.accept("it was silent for a whole session"));
      this.takeover = alarms.create(() -> expire.accept("it closed its connections"));
      this.onHangUp = onHangUp;
    }

    /** The member's id came over this connection. */
    public void seenOn(ConnectionId connection) {
      takeover.cancel();
      if (connections.add(connection)) {
        byConnection.computeIfAbsent(connection, unused -> new LinkedHashSet<>()).add(this);
        if (connections.size() > MAX_CONNECTIONS) {
          forget(connections.iterator().next());
        }
      }
    }

    public void renew(long timeoutMs) {
      silence.setIn(timeoutMs);
    }

    /** The member waits for an answer, so its silence means nothing. A hang-up still does. */
    public void suspend() {
      silence.cancel();
    }

    /** Expires unless the member is seen again within its heartbeat gap and a little more. */
    public void awaitReturn(long heartbeatGapMs) {
      takeover.setIn(heartbeatGapMs + RECONNECT_MS);
    }

    public void end() {
      silence.cancel();
      takeover.cancel();
      List.copyOf(connections).forEach(this::forget);
    }

    private void forget(ConnectionId connection) {
      connections.remove(connection);
      Set<Session> carried = byConnection.get(connection);
      if (carried != null && carried.remove(this) && carried.isEmpty()) {
        byConnection.remove(connection);
      }
    }
  }
}
