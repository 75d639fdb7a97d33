package dev.millrace.partition.replica;

import dev.millrace.log.Log;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.MemoryPayload;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.api.PartitionRequest.Read;
import dev.millrace.partition.api.PartitionRequest.ReadResult;
import io.vertx.core.Future;

/** Reads batches from a replica, for clients. */
public final class ReplicaReader {

  private ReplicaReader() {}

  /** An offset that is written but not yet committed is in range: its reader just has to wait. */
  public static void requireInRange(Replica replica, long offset) {
    Log log = replica.log();
    if (offset < log.startOffset() || offset > log.endOffset()) {
      throw outOfRange(replica, offset);
    }
  }

  public static BrokerException outOfRange(Replica replica, long offset) {
    OffsetBounds bounds = replica.bounds();
    return new BrokerException(
        ErrorCode.OFFSET_OUT_OF_RANGE,
        "Offset %d is outside %s, which runs from %d to %d"
            .formatted(offset, replica, bounds.logStartOffset(), bounds.highWatermark()));
  }

  /** A client's read, which stops at the high watermark or at the last stable offset. */
  public static Future<ReadResult> read(Replica replica, Read request) {
    requireInRange(replica, request.offset());
    OffsetBounds bounds = replica.bounds();
    long offset = request.offset();
    long end = bounds.end(request.readCommitted());
    if (offset >= end) {
      return Future.succeededFuture(new ReadResult(MemoryPayload.EMPTY, offset, bounds));
    }
    if (request.readCommitted()) {
      return replica
          .log()
          .readStable(offset, end, request.maxBytes(), request.atLeastOne())
          .recover(failure -> translateFailure(replica, failure))
          .map(
              read ->
                  new ReadResult(read.slice(), read.slice().nextOffset(), bounds, read.aborted()));
    }
    return replica
        .log()
        .read(offset, end, request.maxBytes(), request.atLeastOne())
        .recover(failure -> translateFailure(replica, failure))
        .map(slice -> new ReadResult(slice, slice.nextOffset(), bounds));
  }

  /** Makes damage a reason to retry, as long as another replica may have the records. */
  public static <T> Future<T> translateFailure(Replica replica, Throwable failure) {
    return Future.failedFuture(
        failure instanceof BrokerException error && error.code() == ErrorCode.CORRUPT_MESSAGE
            ? replica.onCorruption(error)
            : failure);
  }
}
