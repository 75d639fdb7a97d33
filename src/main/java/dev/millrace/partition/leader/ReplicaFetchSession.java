package dev.millrace.partition.leader;

import dev.millrace.bus.Loop;
import dev.millrace.log.Log;
import dev.millrace.log.compaction.CompactionLimits;
import dev.millrace.log.format.EpochEnd;
import dev.millrace.log.read.Slice;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.ReplicaManager;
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
  private static final int MAX_HELD_BYTES = 4 << 20;

  private final Loop loop;
  private final ReplicaManager partitions;
  private final ReplicaFetchRequest firstRequest;
  private final Map<PartitionId, PendingFetch> pendingFetches = new HashMap<>();
  private final Set<PendingFetch> due = new LinkedHashSet<>();
  private List<PartitionResponse> ready = new ArrayList<>();
  private long heldBytes;
  private long nextSequence;
  private long lastRequestMs;
  private @Nullable Promise<List<PartitionResponse>> waiting;
  private boolean turnEndScheduled;

  ReplicaFetchSession(Loop loop, ReplicaManager partitions, ReplicaFetchRequest firstRequest) {
    this.loop = loop;
    this.partitions = partitions;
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
    answer();
    Promise<List<PartitionResponse>> answer = Promise.promise();
    waiting = answer;
    request.positions().forEach(this::onPosition);
    sendAtEndOfTurn();
    return answer.future();
  }

  /** Responds to the waiting request with whatever is ready, which may be nothing. */
  void answer() {
    Promise<List<PartitionResponse>> answer = waiting;
    if (answer != null) {
      List<PartitionResponse> responses = ready;
      waiting = null;
      ready = new ArrayList<>();
      heldBytes -= responses.stream().mapToLong(response -> sizeOf(response.result())).sum();
      answer.complete(responses);
    }
  }

  void close() {
    answer();
    List.copyOf(pendingFetches.values()).forEach(PendingFetch::cancel);
  }

  private void onPosition(FollowerPosition position) {
    PendingFetch earlier = pendingFetches.get(position.partition());
    if (earlier != null) {
      earlier.cancel();
    }
    try {
      PartitionLeader leader =
          partitions.requireLeader(position.partition(), position.leaderEpoch());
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
      leader.onFetch(firstRequest.follower().node(), firstRequest.incarnation(), position);
      fetch.onLogChanged();
    } catch (BrokerException error) {
      ready.add(new PartitionResponse(position, new FetchResult.Failed(error.code())));
    }
  }

  /** Two logs that have a record of the same epoch at the same offset agree up to there. */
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
    while (waiting != null && !due.isEmpty() && heldBytes < MAX_HELD_BYTES) {
      load(due.iterator().next());
    }
    turnEndScheduled = false;
    if (!ready.isEmpty()) {
      answer();
    }
  }

  /** Reads asynchronously, so that a cold read does not delay the other partitions. */
  private void load(PendingFetch fetch) {
    fetch.cancel();
    heldBytes += MAX_PARTITION_BYTES;
    read(fetch.leader, fetch.position)
        .otherwise(
            failure ->
                new FetchResult.Failed(
                    failure instanceof BrokerException error
                        ? error.code()
                        : ErrorCode.KAFKA_STORAGE_ERROR))
        .onSuccess(
            result -> {
              heldBytes += sizeOf(result) - MAX_PARTITION_BYTES;
              ready.add(new PartitionResponse(fetch.position, result));
              sendAtEndOfTurn();
            });
  }

  private static Future<FetchResult> read(PartitionLeader leader, FollowerPosition position) {
    Replica partition = leader.replica();
    Log log = partition.log();
    OffsetBounds bounds = partition.bounds();
    long compacted = leader.minCompactedOffset();
    long from = Math.max(position.logEndOffset(), bounds.logStartOffset());
    if (from >= log.endOffset()) {
      return Future.succeededFuture(
          new FetchResult.Records(
              Unpooled.EMPTY_BUFFER, bounds.logStartOffset(), bounds.highWatermark(), compacted));
    }
    return ReplicaReader.slice(partition, from, log.endOffset(), MAX_PARTITION_BYTES, true)
        .compose(ReplicaFetchSession::copy)
        .map(
            batches -> {
              // During a cold read, leadership may have ended and the log been truncated.
              partition.requireLeader(position.leaderEpoch());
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
        due.add(this);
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
      CompactionLimits limits = leader.replica().compactionLimits();
      if (known.committedOffset() < limits.committedOffset()
          || known.tombstonesBelow() != limits.tombstonesBelow()) {
        due.add(this);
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
      due.remove(this);
      pendingFetches.remove(position.partition(), this);
    }
  }
}
