package dev.millrace.partition.leader;

import dev.millrace.bus.Address;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.MetadataView;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.api.ReplicaFetchRequest;
import dev.millrace.partition.api.ReplicaFetchRequest.PartitionResponse;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One verticle's fetch sessions, one for each verticle that follows its partitions. */
public final class ReplicaFetchSessions {
  private static final long SESSION_TIMEOUT_MS = 10_000;

  private final Loop loop;
  private final MetadataView view;
  private final LeaderLookup leaders;
  private final Map<Address, ReplicaFetchSession> sessions = new HashMap<>();

  public ReplicaFetchSessions(Loop loop, MetadataView view, LeaderLookup leaders) {
    this.loop = loop;
    this.view = view;
    this.leaders = leaders;
  }

  public Future<List<PartitionResponse>> onRequest(ReplicaFetchRequest request) {

    // The positions of an earlier incarnation say nothing about what the node holds since.
    if (!view.current().isRegistered(request.follower().node(), request.incarnation())) {
      throw new BrokerException(
          ErrorCode.BROKER_ID_NOT_REGISTERED, "The follower's run is not the registered one");
    }
    ReplicaFetchSession session = sessions.get(request.follower());
    if (request.sequence() == 0 && (session == null || !session.isSameSession(request))) {
      if (session != null) {
        session.close();
      }
      session = new ReplicaFetchSession(loop, leaders, request);
      sessions.put(request.follower(), session);
    }
    if (session == null || !session.isContinuedBy(request)) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST, "The request does not continue its session");
    }
    return session.onRequest(request);
  }

  /**
   * Call every {@link ReplicaFetchRequest#MAX_WAIT_MS}. It expires sessions and responds to waiting
   * requests, so that a follower can tell an idle leader from a lost request.
   */
  public void maintain() {
    long nowMs = loop.monotonicMs();
    sessions
        .values()
        .removeIf(
            session -> {
              boolean isExpired = nowMs - session.lastRequestMs() > SESSION_TIMEOUT_MS;
              if (isExpired) {
                session.close();
              }
              session.respond();
              return isExpired;
            });
  }
}
