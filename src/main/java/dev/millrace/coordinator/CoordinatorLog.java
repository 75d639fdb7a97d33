package dev.millrace.coordinator;

import dev.millrace.bus.Address;
import dev.millrace.bus.Loop;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.PartitionRequest.Append;
import dev.millrace.partition.api.PartitionRequest.ListOffset;
import dev.millrace.partition.api.PartitionRequest.OffsetForLeaderEpoch;
import dev.millrace.partition.api.PartitionRequest.OffsetKind;
import dev.millrace.partition.api.PartitionRequest.OffsetResult;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Iterator;
import java.util.function.BooleanSupplier;

/** One partition of a coordinator's log, under one leader epoch. */
record CoordinatorLog(
    Loop loop, RpcEndpoint rpc, Address owner, String topic, PartitionId partition, int epoch) {
  private static final int COMMIT_TIMEOUT_MS = 5000;
  private static final int RECORDS_PER_TURN = 2000;

  /** Completes once the batch is committed. */
  Future<Void> append(ByteBuf batch) {
    return rpc.call(owner, new Append(partition, epoch, batch, true, COMMIT_TIMEOUT_MS)).mapEmpty();
  }

  /**
   * Passes each key's last value to the shard, a limited number in each loop turn. That includes
   * earlier leaders' records that are not committed yet, because they will be. Completes with the
   * log end offset.
   */
  <E> Future<Long> replay(
      CoordinatorRecordSerde<E> serde, CoordinatorShard<E> shard, BooleanSupplier isWanted) {
    Future<OffsetResult> start =
        rpc.call(owner, new ListOffset(partition, epoch, OffsetKind.EARLIEST, 0));
    Future<OffsetResult> end = rpc.call(owner, new OffsetForLeaderEpoch(partition, epoch, epoch));
    long startMs = loop.monotonicMs();
    return Future.all(start, end)
        .compose(
            unused ->
                new CoordinatorLogReader<>(this, serde, isWanted, offsetOf(end))
                    .read(offsetOf(start)))
        .compose(
            latest -> {
              if (loop.monotonicMs() - startMs >= Topic.INTERNAL_TOMBSTONE_MS) {
                throw new BrokerException(
                    ErrorCode.REQUEST_TIMED_OUT,
                    "Reading took so long that compaction may have removed a tombstone on the way");
              }
              Promise<Void> done = Promise.promise();
              runInTurns(latest.replaySteps(shard), isWanted, done);
              return done.future().map(offsetOf(end));
            });
  }

  private void runInTurns(Iterator<Runnable> steps, BooleanSupplier isWanted, Promise<Void> done) {
    try {
      for (int i = 0; i < RECORDS_PER_TURN; i++) {
        if (!steps.hasNext() || !isWanted.getAsBoolean()) {
          done.complete();
          return;
        }
        steps.next().run();
      }
      loop.execute(() -> runInTurns(steps, isWanted, done));
    } catch (RuntimeException failure) {
      done.tryFail(failure);
    }
  }

  @Override
  public String toString() {
    return topic + "-" + partition.index();
  }

  private static long offsetOf(Future<OffsetResult> result) {
    return ((OffsetResult.Found) result.result()).offset();
  }
}
