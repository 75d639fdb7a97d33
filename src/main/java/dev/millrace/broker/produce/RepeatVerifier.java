package dev.millrace.broker.produce;

import dev.millrace.broker.rpc.LeaderRpc;
import dev.millrace.bus.Loop;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Payload;
import dev.millrace.partition.api.IdempotencyKeyWrite;
import dev.millrace.partition.api.PartitionOwners;
import dev.millrace.partition.api.PartitionRequest;
import dev.millrace.partition.api.PartitionRequest.Read;
import dev.millrace.record.Batch;
import dev.millrace.record.Header;
import dev.millrace.record.ProduceRecord;
import dev.millrace.record.RecordCursor;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Compares records that a partition took for a repeat with those that it has stored, byte for byte.
 * Only for records that compaction or retention has removed since does the {@link
 * RequestFingerprint} decide alone.
 */
record RepeatVerifier(Loop loop, RpcEndpoint rpc, PartitionOwners owners) {
  /** Fails if the committed batch at {@code baseOffset} holds other records. */
  Future<Void> verify(PartitionId partition, long baseOffset, List<ProduceRecord> records) {
    // By its last offset, since the log may now start within the batch.
    long lastOffset = baseOffset + records.size() - 1;
    var read = new Read(partition, PartitionRequest.ANY_EPOCH, lastOffset, 1, true);
    return LeaderRpc.call(rpc, owners.of(partition), read)
        .compose(
            found -> loop.computeWorkers().run(() -> matches(found.payload(), baseOffset, records)),
            failure ->
                BrokerException.of(failure).code() == ErrorCode.OFFSET_OUT_OF_RANGE
                    ? Future.succeededFuture(true)
                    : Future.failedFuture(failure))
        .compose(
            isRepeat ->
                isRepeat
                    ? Future.succeededFuture()
                    : Future.failedFuture(IdempotencyKeyWrite.reusedError()));
  }

  private static boolean matches(Payload payload, long baseOffset, List<ProduceRecord> records)
      throws IOException {
    ByteBuf bytes = Unpooled.wrappedBuffer(new byte[payload.size()]).clear();
    try {
      payload.copyTo(bytes);
    } finally {
      payload.release();
    }
    Batch batch = Batch.of(bytes);
    if (!bytes.isReadable() || batch.baseOffset() != baseOffset) {
      return true;
    }
    for (var stored = new RecordCursor(batch); stored.next(); ) {
      ProduceRecord given = records.get((int) (stored.offset() - baseOffset));
      Long timestamp = batch.hasLogAppendTime() ? null : given.timestamp();
      if ((timestamp != null && timestamp != stored.timestamp())
          || !Arrays.equals(given.key(), stored.key())
          || !Arrays.equals(given.value(), stored.value())
          || !areSame(given.headers(), stored.headers())) {
        return false;
      }
    }
    return true;
  }

  private static boolean areSame(List<Header> given, List<Header> stored) {
    return given.size() == stored.size()
        && IntStream.range(0, given.size())
            .allMatch(
                i ->
                    given.get(i).name().equals(stored.get(i).name())
                        && Arrays.equals(given.get(i).value(), stored.get(i).value()));
  }
}
