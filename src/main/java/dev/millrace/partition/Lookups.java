package dev.millrace.partition;

import dev.millrace.log.Log;
import dev.millrace.log.TimedOffset;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.MemoryPayload;
import dev.millrace.model.Refusal;
import dev.millrace.partition.PartitionRequest.Chunk;
import dev.millrace.partition.PartitionRequest.FindOffset;
import dev.millrace.partition.PartitionRequest.Found;
import dev.millrace.partition.PartitionRequest.Read;
import dev.millrace.record.Batch;
import io.vertx.core.Future;
import java.util.Optional;

/** Reads and searches in a partition. None of them sees past the high watermark. */
final class Lookups {
  private Lookups() {}

  /** An offset that is written but not yet committed is in range: its reader just has to wait. */
  static void requireInRange(Partition partition, long offset) {
    Log log = partition.log();
    if (offset < log.startOffset() || offset > log.endOffset()) {
      throw outOfRange(partition, offset);
    }
  }

  static Refusal outOfRange(Partition partition, long offset) {
    Bounds bounds = partition.bounds();
    return new Refusal(
        ErrorCode.OFFSET_OUT_OF_RANGE,
        "Offset %d is outside %s, which runs from %d to %d"
            .formatted(offset, partition, bounds.startOffset(), bounds.highWatermark()));
  }

  static Future<Chunk> read(Partition partition, Read request) {
    requireInRange(partition, request.offset());
    Bounds bounds = partition.bounds();
    if (request.offset() >= bounds.highWatermark()) {
      return Future.succeededFuture(new Chunk(MemoryPayload.EMPTY, request.offset(), bounds));
    }
    return partition
        .log()
        .read(request.offset(), bounds.highWatermark(), request.maxBytes(), request.atLeastOne())
        .map(slice -> new Chunk(slice, slice.nextOffset(), bounds));
  }

  static Future<Found> find(Partition partition, FindOffset request) {
    Bounds bounds = partition.bounds();
    Log log = partition.log();
    return switch (request.landmark()) {
      case EARLIEST ->
          edge(
              bounds.startOffset(),
              log.epochAt(bounds.startOffset()).orElse(partition.leaderEpoch()));
      case LATEST -> edge(bounds.highWatermark(), partition.leaderEpoch());
      case TIME ->
          log.firstAtOrAfter(request.timestamp(), bounds.highWatermark()).map(Lookups::found);
      case NEWEST_TIMESTAMP -> log.newest(bounds.highWatermark()).map(Lookups::found);
    };
  }

  static Future<Found> epochEnd(Partition partition, int epoch) {
    Log log = partition.log();
    if (epoch < 0 || epoch > partition.leaderEpoch()) {
      return Future.succeededFuture(new Found.Nothing());
    }
    // The current epoch has begun even if nothing was written in it yet.
    return log.endOfEpoch(epoch)
        .filter(unused -> epoch < partition.leaderEpoch())
        .map(end -> edge(end.endOffset(), end.epoch()))
        .orElseGet(() -> edge(log.endOffset(), epoch));
  }

  private static Future<Found> edge(long offset, int epoch) {
    return Future.succeededFuture(new Found.At(offset, Batch.NO_TIMESTAMP, epoch));
  }

  private static Found found(Optional<TimedOffset> result) {
    return result
        .<Found>map(at -> new Found.At(at.offset(), at.timestamp(), at.leaderEpoch()))
        .orElseGet(Found.Nothing::new);
  }
}
