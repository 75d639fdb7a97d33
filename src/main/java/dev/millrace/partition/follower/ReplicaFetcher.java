package dev.millrace.partition.follower;

import dev.millrace.bus.Address;
import dev.millrace.bus.EndOfTurnTask;
import dev.millrace.bus.Loop;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.log.Log;
import dev.millrace.model.Backoff;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.ReplicaFetchRequest;
import dev.millrace.partition.api.ReplicaFetchRequest.FetchProgress;
import dev.millrace.partition.api.ReplicaFetchRequest.FollowerPosition;
import dev.millrace.partition.api.ReplicaFetchResponse;
import dev.millrace.partition.api.ReplicaFetchResponse.FetchResult;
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
 * The follower's side of a fetch session with one verticle of another node: it opens a fetch for
 * each replica, applies the results, and reports what has become durable. Nothing waits for a sync:
 * more records are appended meanwhile, and share the next.
 *
 * <p>While a replica's fetch is open, nothing but that fetch's records changes its log. Whatever
 * else must change it, such as a truncation, ends the fetch first. The results that are still in
 * flight then name a fetch that is unknown, and are dropped.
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
  private final EndOfTurnTask sending;
  private final Address leader;
  private final Map<PartitionId, Replica> replicas = new LinkedHashMap<>();

  // The open fetches, both ways round.
  private final Map<Long, Replica> byFetchId = new HashMap<>();
  private final Map<PartitionId, FetchProgress> reported = new HashMap<>();

  /** The next request opens a fetch for these, or reports their progress if they have one. */
  private final Set<PartitionId> due = new LinkedHashSet<>();

  private List<Long> ended = new ArrayList<>();
  private long nextFetchId;
  private long session;
  private long nextRequest;
  private long nextResponse;
  private int consecutiveFailures;

  ReplicaFetcher(ReplicaContext context, RpcEndpoint rpc, Address leader) {
    this.rpc = rpc;
    this.context = context;
    this.loop = context.loop();
    this.leader = leader;
    sending = new EndOfTurnTask(loop, this::send);
    // Far from the sessions of the previous incarnation, whose responses may still arrive.
    session = loop.randomLong() >>> 2;
  }

  void add(Replica replica) {
    replicas.put(replica.id(), replica);
    fetch(replica);
  }

  void remove(Replica replica) {
    replicas.remove(replica.id());
    endFetch(replica);
  }

  /** Call when the replica's durable end offset or its compacted offset may have moved. */
  void report(Replica replica) {
    if (reported.containsKey(replica.id())) {
      fetch(replica);
    }
  }

  /**
   * Call every {@link ReplicaFetchRequest#KEEPALIVE_MS}. There is no timeout, which a large batch
   * on a slow network could never meet: the first message that gets through shows any loss.
   */
  void maintain() {
    if (nextRequest == 0) {
      return;
    }
    if (replicas.isEmpty()) {
      resetSession();
    } else {
      sendRequest(List.of(), List.of());
    }
  }

  /** The caller releases the response. */
  void onResponse(ReplicaFetchResponse response) {
    if (response.session() != session) {
      return;
    }
    if (response.sequence() == nextResponse) {
      nextResponse++;
      consecutiveFailures = 0;
      response.results().forEach(this::onResult);
    } else if (response.sequence() > nextResponse
        || response.sequence() == ReplicaFetchResponse.NO_SESSION) {
      resetSession();
    }
  }

  @SuppressWarnings("ReferenceEquality") // The replica may have been deleted and reopened.
  private void fetch(Replica replica) {
    if (replicas.get(replica.id()) == replica) {
      due.add(replica.id());
      sending.schedule();
    }
  }

  private void endFetch(Replica replica) {
    due.remove(replica.id());
    FetchProgress last = reported.remove(replica.id());
    if (last != null) {
      byFetchId.remove(last.fetchId());
      ended.add(last.fetchId());
      sending.schedule();
    }
  }

  private void send() {
    List<FollowerPosition> opened = new ArrayList<>();
    List<FetchProgress> progress = new ArrayList<>();
    List<PartitionId> ids = List.copyOf(due);
    due.clear();
    for (PartitionId id : ids) {
      Replica replica = replicas.get(id);
      if (replica == null || !isReady(replica)) {
        continue;
      }
      FetchProgress before = reported.get(id);
      FetchProgress now = progressOf(replica, before == null ? nextFetchId++ : before.fetchId());
      reported.put(id, now);
      if (before == null) {
        opened.add(open(replica, now));
      } else if (now.durableEndOffset() != before.durableEndOffset()
          || now.compactedOffset() != before.compactedOffset()) {
        progress.add(now);
      }
    }
    if (!opened.isEmpty() || !progress.isEmpty() || !ended.isEmpty()) {
      sendRequest(opened, progress);
    }
  }

  /** A fetch is open only while the log is idle and sound. */
  private boolean isReady(Replica replica) {
    if (!replica.whenIdle().isComplete()) {
      replica.whenIdle().onComplete(unused -> fetch(replica));
      return false;
    }
    Future<Void> truncation = FollowerTruncator.truncateIfCorrupt(replica);
    Future<Void> work = truncation != null ? truncation : replica.rebuildStateIfRepaired();
    if (work != null) {
      fetchAfter(work, replica);
    }
    return work == null && replica.isFollowing();
  }

  private static FetchProgress progressOf(Replica replica, long fetchId) {
    Log log = replica.log();
    return new FetchProgress(
        fetchId, log.endOffset(), replica.durableEndOffset(), log.compactedOffset());
  }

  private FollowerPosition open(Replica replica, FetchProgress progress) {
    byFetchId.put(progress.fetchId(), replica);
    return new FollowerPosition(
        replica.id(),
        replica.partitionState().leaderEpoch(),
        replica.partitionState().partitionEpoch(),
        replica.log().startOffset(),
        replica.log().lastEpoch().orElse(ReplicaFetchRequest.NO_EPOCH),
        FollowerTruncator.isStale(replica),
        replica.progress().isStoredAsIncomplete(),
        progress);
  }

  private void sendRequest(List<FollowerPosition> opened, List<FetchProgress> progress) {
    rpc.tell(
        leader,
        new ReplicaFetchRequest(
            rpc.address(), context.incarnation(), session, nextRequest++, ended, opened, progress));
    ended = new ArrayList<>();
  }

  /** After a lost message, it is unknown which reports and which results have arrived. */
  private void resetSession() {
    session++;
    nextRequest = 0;
    nextResponse = 0;
    byFetchId.clear();
    reported.clear();
    due.clear();
    ended.clear();
    loop.after(
        BACKOFF.delayMs(consecutiveFailures++), () -> replicas.values().forEach(this::fetch));
  }

  private void onResult(FetchResult result) {
    Replica replica = byFetchId.get(result.fetchId());
    if (replica == null) {
      return;
    }
    if (result instanceof FetchResult.Records records) {
      onRecords(replica, records);
    } else if (result instanceof FetchResult.DivergingEpoch diverging) {
      fetchAfter(FollowerTruncator.truncateDiverged(replica, diverging), replica);
    } else if (result instanceof FetchResult.Damaged damaged) {
      fetchAfter(FollowerAppender.skip(replica, damaged), replica);
    } else if (result instanceof FetchResult.CopyAnew) {
      fetchAfter(FollowerTruncator.truncateStale(replica), replica);
    } else if (result instanceof FetchResult.CaughtUp caughtUp) {
      replica.progress().onCaughtUp().onSuccess(stored -> reopen(caughtUp.fetchId()));
    } else if (result instanceof FetchResult.Failed failed) {
      boolean isPersistent =
          failed.code() == ErrorCode.CORRUPT_MESSAGE
              || failed.code() == ErrorCode.KAFKA_STORAGE_ERROR;
      endFetch(replica);
      loop.after(isPersistent ? BACKOFF.maxMs() : BACKOFF.initialMs(), () -> fetch(replica));
    }
  }

  private void reopen(long fetchId) {
    Replica replica = byFetchId.get(fetchId);
    if (replica != null) {
      endFetch(replica);
      fetch(replica);
    }
  }

  private void onRecords(Replica replica, FetchResult.Records records) {
    long startOffset = replica.log().startOffset();
    Future<Void> applied = FollowerAppender.append(replica, records, context);
    if (!applied.succeeded() || replica.log().startOffset() != startOffset) {
      fetchAfter(applied, replica);
    } else if (replica.checkOffsets(replica.bounds())) {
      report(replica); // If the records need a sync, there is no news until it ends.
    }
  }

  /** Ends the replica's fetch, and opens another once the work on its log is done. */
  private void fetchAfter(Future<Void> work, Replica replica) {
    endFetch(replica);
    replica.trackFollowerWork(work);
    work.onSuccess(unused -> fetch(replica))
        .onFailure(unused -> loop.after(BACKOFF.maxMs(), () -> fetch(replica)));
  }
}
