package dev.millrace.partition.follower;

import dev.millrace.bus.Address;
import dev.millrace.bus.Loop;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.log.Log;
import dev.millrace.model.Backoff;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.ReplicaFetchRequest;
import dev.millrace.partition.api.ReplicaFetchRequest.FetchResult;
import dev.millrace.partition.api.ReplicaFetchRequest.FollowerPosition;
import dev.millrace.partition.api.ReplicaFetchRequest.PartitionResponse;
import dev.millrace.partition.replica.Replica;
import dev.millrace.partition.replica.ReplicaContext;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The follower's side of a fetch session: sends {@link ReplicaFetchRequest}s to one verticle of
 * another node, and applies the responses.
 */
final class ReplicaFetcher {
  /**
   * Starts short, because the usual cause of a failure is that one node sees a metadata change a
   * moment before the other.
   */
  private static final Backoff BACKOFF = new Backoff(25, 500);

  private final ReplicaContext context;
  private final Loop loop;
  private final RpcEndpoint rpc;
  private final Address leader;
  private final Map<PartitionId, Replica> replicas = new LinkedHashMap<>();

  /** The positions that were sent in this session, and have had no response. */
  private final Map<PartitionId, FollowerPosition> inFlight = new HashMap<>();

  private final Set<PartitionId> toFetch = new LinkedHashSet<>();
  private long session;
  private long sequence;
  private int pendingRequests;
  private int consecutiveFailures;
  private boolean sendScheduled;

  ReplicaFetcher(ReplicaContext context, RpcEndpoint rpc, Address leader) {
    this.rpc = rpc;
    this.context = context;
    this.loop = context.loop();
    this.leader = leader;
  }

  void add(Replica replica) {
    replicas.put(replica.id(), replica);
    fetch(replica);
  }

  void remove(Replica replica) {
    replicas.remove(replica.id());
    inFlight.remove(replica.id());
    toFetch.remove(replica.id());
  }

  @SuppressWarnings("ReferenceEquality") // The replica may have been deleted and reopened.
  private void fetch(Replica replica) {
    if (replicas.get(replica.id()) == replica) {
      toFetch.add(replica.id());
      scheduleSend();
    }
  }

  private void scheduleSend() {
    if (!sendScheduled) {
      sendScheduled = true;
      loop.endOfTurn(this::send);
    }
  }

  private void send() {
    List<FollowerPosition> positions = new ArrayList<>();
    List<PartitionId> ids = List.copyOf(toFetch);
    toFetch.clear();
    sendScheduled = false;
    for (PartitionId id : ids) {
      Replica replica = replicas.get(id);
      if (replica != null && !inFlight.containsKey(id) && isReady(replica)) {
        Log log = replica.log();
        int lastEpoch = log.lastEpoch().orElse(ReplicaFetchRequest.NO_EPOCH);
        var position =
            new FollowerPosition(
                id,
                replica.partitionState().leaderEpoch(),
                replica.partitionState().partitionEpoch(),
                log.startOffset(),
                log.endOffset(),
                lastEpoch,
                new ReplicaFetchRequest.CompactionProgress(
                    log.compactedOffset(), replica.followerCompactionLimits()));
        inFlight.put(id, position);
        positions.add(position);
      }
    }
    if (!positions.isEmpty() || (pendingRequests == 0 && !inFlight.isEmpty())) {
      sendRequest(positions);
    }
  }

  /** A position is sent only when the log is idle, and as durable as the topic requires. */
  private boolean isReady(Replica replica) {
    if (replica.whenIdle().isComplete()) {
      replica.trackFollowerWork(prepareToFetch(replica));
    }
    boolean isReady = replica.whenIdle().isComplete();
    if (!isReady) {
      replica.whenIdle().onComplete(unused -> fetch(replica));
    }
    return isReady && replica.isFollowing();
  }

  private static Future<Void> prepareToFetch(Replica replica) {
    Future<Void> truncation = FollowerTruncator.truncateIfCorruptOrStale(replica);
    if (truncation != null) {
      return truncation;
    }
    return replica.durableEndOffset() < replica.log().endOffset()
        ? replica.flush()
        : Future.succeededFuture();
  }

  private void sendRequest(List<FollowerPosition> positions) {
    long requestSession = session;
    pendingRequests++;
    rpc.call(
            leader,
            new ReplicaFetchRequest(
                rpc.address(), context.incarnation(), session, sequence++, positions))
        .onComplete(
            (responses, failure) -> {
              if (requestSession != session) {
                return;
              }
              if (failure != null) {
                resetSession();
                return;
              }
              pendingRequests--;
              consecutiveFailures = 0;
              responses.forEach(this::onResponse);
              scheduleSend();
            });
  }

  /**
   * After a failed request, it is unknown which positions arrived and which responses were lost.
   */
  private void resetSession() {
    session++;
    sequence = 0;
    pendingRequests = 0;
    inFlight.clear();
    loop.after(
        BACKOFF.delayMs(consecutiveFailures++),
        () -> {
          toFetch.addAll(replicas.keySet());
          scheduleSend();
        });
  }

  private void onResponse(PartitionResponse response) {
    PartitionId id = response.position().partition();
    Replica replica = replicas.get(id);
    if (replica == null || !inFlight.remove(id, response.position())) {
      return;
    }
    if (response.result() instanceof FetchResult.Failed failed) {
      boolean isPersistent =
          failed.code() == ErrorCode.CORRUPT_MESSAGE
              || failed.code() == ErrorCode.KAFKA_STORAGE_ERROR;
      loop.after(isPersistent ? BACKOFF.maxMs() : BACKOFF.initialMs(), () -> fetch(replica));
      return;
    }
    Future<Void> applied =
        response.result() instanceof FetchResult.DivergingEpoch diverging
            ? FollowerTruncator.truncateDiverged(replica, diverging)
            : FollowerAppender.append(replica, (FetchResult.Records) response.result(), context);
    replica.trackFollowerWork(applied);
    applied
        .onSuccess(unused -> fetch(replica))
        .onFailure(unused -> loop.after(BACKOFF.maxMs(), () -> fetch(replica)));
  }
}
