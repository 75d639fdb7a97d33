package dev.millrace.partition;

import dev.millrace.bus.Loop;
import dev.millrace.model.BrokerException;
import dev.millrace.partition.api.PartitionRequest.EndWatch;
import dev.millrace.partition.api.PartitionRequest.PositionStatus;
import dev.millrace.partition.api.PartitionRequest.Read;
import dev.millrace.partition.api.PartitionRequest.ReadPosition;
import dev.millrace.partition.api.PartitionRequest.Watch;
import dev.millrace.partition.api.PartitionRequest.WatchId;
import dev.millrace.partition.leader.PartitionLeader;
import dev.millrace.partition.replica.PartitionMeters;
import dev.millrace.partition.replica.Replica;
import dev.millrace.partition.replica.ReplicaReader;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The readers that wait for records in one verticle's partitions, like Kafka's delayed fetches. */
final class DelayedReads {
  /** Further behind than this, a reader gains little from saving a round trip. */
  private static final int MAX_PREFETCHED_RECORDS = 100;

  private final Loop loop;
  private final ReplicaManager replicas;
  private final PartitionMeters meters;
  private final Map<WatchId, DelayedRead> waiting = new HashMap<>();

  DelayedReads(Loop loop, ReplicaManager replicas, PartitionMeters meters) {
    this.meters = meters;
    this.loop = loop;
    this.replicas = replicas;
  }

  Future<List<PositionStatus>> begin(Watch watch) {
    var reader = new DelayedRead(watch);
    waiting.put(watch.id(), reader);
    replicas
        .whenNotOpening(watch.positions().stream().map(ReadPosition::partition))
        .onComplete(unused -> reader.begin());
    return reader.response.future();
  }

  Future<Void> end(EndWatch request) {
    DelayedRead reader = waiting.get(request.id());
    if (reader != null) {
      reader.wake();
    }
    return Future.succeededFuture();
  }

  /** {@code isFinal} is true for the response, and false for the first check of whether to wait. */
  private PositionStatus statusOf(ReadPosition position, boolean readCommitted, boolean isFinal) {
    try {
      PartitionLeader leader = replicas.requireLeader(position.partition(), position.leaderEpoch());
      Replica replica = leader.replica();
      ReplicaReader.requireInRange(replica, position.offset());
      // A reader that stops at the end must not mistake a new leader's lagging high watermark for
      // the end.
      if (isFinal && position.offset() >= replica.bounds().end(readCommitted)) {
        leader.requireHighWatermarkInEpoch();
      }
      return new PositionStatus.Available(replica.bounds(), null);
    } catch (BrokerException error) {
      return new PositionStatus.Failed(error.code(), error.getMessage());
    }
  }

  private final class DelayedRead implements PartitionLeader.Listener {
    private final Watch watch;
    private final Promise<List<PositionStatus>> response = Promise.promise();
    private final List<PartitionLeader> watched = new ArrayList<>();
    private boolean woken;
    private long bytes;
    private long timer;

    DelayedRead(Watch watch) {
      this.watch = watch;
    }

    void begin() {
      List<PositionStatus> statuses = statuses(false);
      if (woken
          || watch.maxWaitMs() <= 0
          || watch.positions().isEmpty()
          || hasRecordsOrError(statuses)) {
        respond();
        return;
      }
      for (ReadPosition position : watch.positions()) {
        PartitionLeader leader =
            replicas.requireLeader(position.partition(), position.leaderEpoch());
        leader.addListener(this);
        watched.add(leader);
      }
      timer = loop.after(watch.maxWaitMs(), this::wake);
    }

    @Override
    public void onHighWatermarkAdvanced(long committedBytes) {
      if (!watch.readCommitted()) {
        count(committedBytes);
      }
    }

    @Override
    public void onLastStableOffsetAdvanced(long stableBytes) {
      if (watch.readCommitted()) {
        count(stableBytes);
      }
    }

    private void count(long arrivedBytes) {
      bytes += Math.max(arrivedBytes, 1);
      if (bytes >= watch.minBytes()) {
        wake();
      }
    }

    @Override
    public void onClosed() {
      wake();
    }

    void wake() {
      woken = true;
      if (!watched.isEmpty()) {
        loop.cancel(timer);
        watched.forEach(leader -> leader.removeListener(this));
        watched.clear();
        // At the end of the turn, so that one response covers all the partitions that were written
        // in it.
        loop.endOfTurn(this::respond);
      }
    }

    private void respond() {
      waiting.remove(watch.id(), this);
      List<PositionStatus> statuses = statuses(true);
      prefetch(statuses).onComplete(unused -> response.complete(statuses));
    }

    /** A reader at the end of a partition would next ask for just these records. */
    private Future<?> prefetch(List<PositionStatus> statuses) {
      for (int i = 0; i < statuses.size() && watch.prefetchBytes() > 0; i++) {
        ReadPosition position = watch.positions().get(i);
        long count = recordsAfter(position, statuses.get(i));
        if (count > MAX_PREFETCHED_RECORDS) {
          break;
        }
        if (count > 0) {
          return prefetch(position, statuses, i);
        }
      }
      return Future.succeededFuture();
    }

    /** Prefetched records replace the reader's own read only if they reach the end. */
    private Future<?> prefetch(ReadPosition position, List<PositionStatus> statuses, int index) {
      var read =
          new Read(
              position.partition(),
              position.leaderEpoch(),
              position.offset(),
              watch.prefetchBytes(),
              false,
              watch.readCommitted());
      return replicas
          .whenOpen(
              position.partition(), partition -> ReplicaReader.read(partition.replica(), read))
          .map(
              result -> {
                if (result.nextOffset() < result.bounds().end(watch.readCommitted())) {
                  result.payload().release();
                } else {
                  meters.recordRead(read, result);
                  statuses.set(index, new PositionStatus.Available(result.bounds(), result));
                }
                return result;
              });
    }

    private long recordsAfter(ReadPosition position, PositionStatus status) {
      return status instanceof PositionStatus.Available available
          ? available.bounds().end(watch.readCommitted()) - position.offset()
          : 0;
    }

    private List<PositionStatus> statuses(boolean isFinal) {
      List<PositionStatus> statuses = new ArrayList<>(watch.positions().size());
      watch
          .positions()
          .forEach(position -> statuses.add(statusOf(position, watch.readCommitted(), isFinal)));
      return statuses;
    }

    private boolean hasRecordsOrError(List<PositionStatus> statuses) {
      for (int i = 0; i < statuses.size(); i++) {
        if (statuses.get(i) instanceof PositionStatus.Failed
            || recordsAfter(watch.positions().get(i), statuses.get(i)) > 0) {
          return true;
        }
      }
      return false;
    }
  }
}
