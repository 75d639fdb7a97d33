package dev.millrace.partition.leader;

import dev.millrace.bus.Loop;
import dev.millrace.log.Log;
import dev.millrace.log.compaction.CompactionLimits;
import dev.millrace.log.format.EpochEnd;
import dev.millrace.log.read.Slice;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.api.ReplicaFetchRequest;
import dev.millrace.partition.api.ReplicaFetchRequest.FetchResult;
import dev.millrace.partition.api.ReplicaFetchRequest.FollowerPosition;
import dev.millrace.partition.api.ReplicaFetchRequest.PartitionResponse;
import dev.millrace.partition.replica.Replica;
import dev.millrace.partition.replica.ReplicaReader;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The leader's side of one fetch session: the {@link ReplicaFetchRequest}s that one follower
 * verticle sends to this verticle.
 */
final class ReplicaFetchSession {
  private static final int MAX_PARTITION_BYTES = 1 << 20;
  private static final int MAX_BUFFERED_BYTES = 4 << 20;

  private final Loop loop;
  private final LeaderLookup leaders;
  private final ReplicaFetchRequest firstRequest;
  private final Map<PartitionId, PendingFetch> pendingFetches = new HashMap<>();

  /** The pending fetches that have something to read. */
  private final Set<PendingFetch> readable = new LinkedHashSet<>();

  private List<PartitionResponse> ready = new ArrayList<>();
  private long bufferedBytes;
  private long nextSequence;
  private long lastRequestMs;
  private @Nullable Promise<List<PartitionResponse>> waitingRequest;
  private boolean turnEndScheduled;

  ReplicaFetchSession(Loop loop, LeaderLookup leaders, ReplicaFetchRequest firstRequest) {
    this.loop = loop;
    this.leaders = leaders;
    this.firstRequest = firstRequest;
  }

  boolean isContinuedBy(ReplicaFetchRequest request) {
    return isSameSession(request) && request.sequence() == nextSequence;
  }

  boolean isSameSession(ReplicaFetchRequest request) {
    return request.incarnation().equals(firstRequest.incarnation())
        && request.session() == firstRequest.session();
  }

  long lastRequestMs() {
    return lastRequestMs;
  }

  Future<List<PartitionResponse>> onRequest(ReplicaFetchRequest request) {
    nextSequence++;
    lastRequestMs = loop.monotonicMs();
    respond();
    Promise<List<PartitionResponse>> promise = Promise.promise();
    waitingRequest = promise;
    request.positions().forEach(this::onPosition);
    sendAtEndOfTurn();
    return promise.future();
  }

  /** Responds to the waiting request with whatever is ready, which may be nothing. */
  void respond() {
    Promise<List<PartitionResponse>> promise = waitingRequest;
    if (promise != null) {
      List<PartitionResponse> responses = ready;
      waitingRequest = null;
      ready = new ArrayList<>();
      bufferedBytes -= responses.stream().mapToLong(response -> sizeOf(response.result())).sum();
      promise.complete(responses);
    }
  }

  void close() {
    respond();
    List.copyOf(pendingFetches.values()).forEach(PendingFetch::cancel);
  }

  private void onPosition(FollowerPosition position) {
    PendingFetch earlier = pendingFetches.get(position.partition());
    if (earlier != null) {
      earlier.cancel();
    }
    try {
      PartitionLeader leader = leaders.requireLeader(position.partition(), position.leaderEpoch());
      if (position.partitionEpoch() > leader.replica().partitionState().partitionEpoch()) {
        // The follower may be a new replica, which the ISR tracker does not know yet.
        throw new BrokerException(
            ErrorCode.UNKNOWN_LEADER_EPOCH, "The follower's metadata is newer");
      }
      FetchResult divergingEpoch = divergingEpoch(position, leader.replica().log());
      if (divergingEpoch != null) {
        ready.add(new PartitionResponse(position, divergingEpoch));
        return;
      }
      var fetch = new PendingFetch(position, leader);
      pendingFetches.put(position.partition(), fetch);
      leader.addListener(fetch);
      fetch.onLogChanged();
      leader.onFetch(firstRequest.follower().node(), firstRequest.incarnation(), position);
    } catch (BrokerException error) {
      ready.add(new PartitionResponse(position, new FetchResult.Failed(error.code())));
    }
  }

  /**
   * Null if the follower's log is a prefix of the leader's. Two logs that have a record of the same
   * epoch at the same offset agree up to there.
   */
  private static @Nullable FetchResult divergingEpoch(FollowerPosition position, Log log) {
    var whole = new EpochEnd(position.lastEpoch(), log.endOffset());
    EpochEnd shared =
        position.lastEpoch() == ReplicaFetchRequest.NO_EPOCH
            ? whole
            : log.endOfEpoch(position.lastEpoch()).orElse(whole);
    boolean isEmpty = position.logStartOffset() == position.logEndOffset();
    boolean agrees =
        isEmpty
            ? position.logEndOffset() <= log.endOffset()
            : shared.epoch() == position.lastEpoch()
                && position.logEndOffset() <= shared.endOffset();
    return agrees ? null : new FetchResult.DivergingEpoch(shared.epoch(), shared.endOffset());
  }

  private void sendAtEndOfTurn() {
    if (!turnEndScheduled) {
      turnEndScheduled = true;
      loop.endOfTurn(this::sendReady);
    }
  }

  private void sendReady() {
    while (waitingRequest != null && !readable.isEmpty() && bufferedBytes < MAX_BUFFERED_BYTES) {
      load(readable.iterator().next());
    }
    turnEndScheduled = false;
    if (!ready.isEmpty()) {
      respond();
    }
  }

  /** Reads asynchronously, so that a cold read does not delay the other partitions. */
  private void load(PendingFetch fetch) {
    fetch.cancel();
    bufferedBytes += MAX_PARTITION_BYTES;
    read(fetch.leader, fetch.position)
        .otherwise(
            failure ->
                new FetchResult.Failed(
                    failure instanceof BrokerException error
                        ? error.code()
                        : ErrorCode.KAFKA_STORAGE_ERROR))
        .onSuccess(
            result -> {
              bufferedBytes += sizeOf(result) - MAX_PARTITION_BYTES;
              ready.add(new PartitionResponse(fetch.position, result));
              sendAtEndOfTurn();
            });
  }

  private static Future<FetchResult> read(PartitionLeader leader, FollowerPosition position) {
    Replica replica = leader.replica();
    Log log = replica.log();
    OffsetBounds bounds = replica.bounds();
    long compacted = leader.minCompactedOffset();
    long from = Math.max(position.logEndOffset(), bounds.logStartOffset());
    if (from >= log.endOffset()) {
      return Future.succeededFuture(
          new FetchResult.Records(
              Unpooled.EMPTY_BUFFER, bounds.logStartOffset(), bounds.highWatermark(), compacted));
    }
    return ReplicaReader.slice(replica, from, log.endOffset(), MAX_PARTITION_BYTES, true)
        .compose(ReplicaFetchSession::copy)
        .map(
            batches -> {
              // During a cold read, leadership may have ended and the log been truncated.
              replica.requireLeaderEpoch(position.leaderEpoch());
              return new FetchResult.Records(
                  batches, bounds.logStartOffset(), bounds.highWatermark(), compacted);
            });
  }

  private static Future<ByteBuf> copy(Slice slice) {
    try {
      ByteBuf bytes = Unpooled.wrappedBuffer(new byte[slice.size()]).clear();
      slice.copyTo(bytes);
      return Future.succeededFuture(Unpooled.unreleasableBuffer(bytes));
    } catch (IOException e) {
      return Future.failedFuture(e);
    } finally {
      slice.release();
    }
  }

  private static int sizeOf(FetchResult result) {
    return result instanceof FetchResult.Records records ? records.batches().readableBytes() : 0;
  }

  /** A follower's position in one partition, which waits for something to send. */
  private final class PendingFetch implements PartitionLeader.Listener {
    private final FollowerPosition position;
    private final PartitionLeader leader;

    PendingFetch(FollowerPosition position, PartitionLeader leader) {
      this.position = position;
      this.leader = leader;
    }

    @Override
    public void onLogChanged() {
      Log log = leader.replica().log();
      if (log.endOffset() > position.logEndOffset()
          || log.startOffset() > position.logStartOffset()) {
        readable.add(this);
        sendAtEndOfTurn();
      }
    }

    /**
     * A follower learns its compaction limits from responses, and an idle partition would send
     * none.
     */
    @Override
    public void onCompactionTick() {
      CompactionLimits known = position.compaction().limits();
      CompactionLimits limits = leader.compactionLimits();
      if (known.lastStableOffset() < limits.lastStableOffset()
          || known.tombstonesBelow() != limits.tombstonesBelow()) {
        readable.add(this);
        sendAtEndOfTurn();
      }
    }

    @Override
    public void onClosed() {
      cancel();
      ready.add(
          new PartitionResponse(
              position, new FetchResult.Failed(ErrorCode.NOT_LEADER_OR_FOLLOWER)));
      sendAtEndOfTurn();
    }

    void cancel() {
      leader.removeListener(this);
      readable.remove(this);
      pendingFetches.remove(position.partition(), this);
    }
  }
}
