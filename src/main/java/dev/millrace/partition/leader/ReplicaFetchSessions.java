package dev.millrace.partition.leader;

import dev.millrace.bus.Address;
import dev.millrace.bus.Loop;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.metadata.MetadataView;
import dev.millrace.partition.api.ReplicaFetchRequest;
import dev.millrace.partition.api.ReplicaFetchResponse;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One verticle's fetch sessions, one for each verticle that follows its partitions. */
public final class ReplicaFetchSessions {
  private static final long SESSION_TIMEOUT_MS = 10_000;

  private final Loop loop;
  private final RpcEndpoint rpc;
  private final MetadataView view;
  private final LeaderLookup leaders;
  private final MoveRates moveRates;

  /** A closed session stays until it is replaced, so that a late request cannot start it again. */
  private final Map<Address, ReplicaFetchSession> sessions = new HashMap<>();

  public ReplicaFetchSessions(
      Loop loop, RpcEndpoint rpc, MetadataView view, LeaderLookup leaders, MoveRates moveRates) {
    this.moveRates = moveRates;
    this.loop = loop;
    this.rpc = rpc;
    this.view = view;
    this.leaders = leaders;
  }

  public void onRequest(ReplicaFetchRequest request) {
    // The positions of an earlier incarnation say nothing about what the node holds since.
    if (!view.current().isRegistered(request.follower().node(), request.incarnation())
        || !sessionFor(request).onRequest(request)) {
      rpc.tell(
          request.follower(),
          new ReplicaFetchResponse(
              rpc.address(), request.session(), ReplicaFetchResponse.NO_SESSION, List.of()));
    }
  }

  /** Call every {@link ReplicaFetchRequest#KEEPALIVE_MS}. */
  public void maintain() {
    long nowMs = loop.monotonicMs();
    for (ReplicaFetchSession session : sessions.values()) {
      if (nowMs - session.lastRequestMs() > SESSION_TIMEOUT_MS) {
        session.close();
      }
      session.respond();
    }
  }

  private ReplicaFetchSession sessionFor(ReplicaFetchRequest request) {
    ReplicaFetchSession known = sessions.get(request.follower());
    if (known != null && !known.isReplacedBy(request)) {
      return known;
    }
    if (known != null) {
      known.close();
    }
    var session = new ReplicaFetchSession(loop, rpc, leaders, moveRates, request);
    sessions.put(request.follower(), session);
    return session;
  }
}
