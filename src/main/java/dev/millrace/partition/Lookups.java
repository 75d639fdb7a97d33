package dev.millrace.partition;

import dev.millrace.log.Log;
import dev.millrace.log.Slice;
import dev.millrace.log.TimedOffset;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.MemoryPayload;
import dev.millrace.model.Refusal;
import dev.millrace.partition.PartitionRequest.Chunk;
import dev.millrace.partition.PartitionRequest.FindOffset;
import dev.millrace.partition.PartitionRequest.Found;
import dev.millrace.partition.PartitionRequest.Landmark;
import dev.millrace.partition.PartitionRequest.Read;
import dev.millrace.partition.PartitionRequest.Status;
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
    return slice(
            partition,
            request.offset(),
            bounds.highWatermark(),
            request.maxBytes(),
            request.atLeastOne())
        .map(slice -> new Chunk(slice, slice.nextOffset(), bounds));
  }

  static Future<Slice> slice(
      Partition partition, long offset, long upTo, int maxBytes, boolean atLeastOne) {
    return partition
        .log()
        .read(offset, upTo, maxBytes, atLeastOne)
        .recover(
            failure ->
                Future.failedFuture(
                    failure instanceof Refusal refusal
                            && refusal.code() == ErrorCode.CORRUPT_MESSAGE
                        ? partition.onDamage(offset, refusal)
                        : failure));
  }

  /** So that the end of a partition never seems to move back. */
  static void requireSettled(Leader leader) {
    if (!leader.hasSettled()) {
      throw new Refusal(
          ErrorCode.OFFSET_NOT_AVAILABLE,
          "The new leader of " + leader.partition() + " does not know yet how far it is committed");
    }
  }

  static Future<Status> status(Leader leader) {
    requireSettled(leader);
    return Future.succeededFuture(
        new Status(leader.partition().bounds(), leader.partition().log().sizeBytes()));
  }

  static Future<Found> find(Leader leader, FindOffset request) {
    if (request.landmark() != Landmark.EARLIEST) {
      requireSettled(leader);
    }
    Bounds bounds = leader.partition().bounds();
    Log log = leader.partition().log();
    return switch (request.landmark()) {
      case EARLIEST ->
          edge(bounds.startOffset(), log.epochAt(bounds.startOffset()).orElse(leader.epoch()));
      case LATEST -> edge(bounds.highWatermark(), leader.epoch());
      case TIME ->
          log.firstAtOrAfter(request.timestamp(), bounds.highWatermark()).map(Lookups::found);
      case NEWEST_TIMESTAMP -> log.newest(bounds.highWatermark()).map(Lookups::found);
    };
  }

  static Future<Found> epochEnd(Leader leader, int epoch) {
    Log log = leader.partition().log();
    if (epoch < 0 || epoch > leader.epoch()) {
      return Future.succeededFuture(new Found.Nothing());
    }
    // The current epoch has begun even if nothing was written in it yet.
    return log.endOfEpoch(epoch)
        .filter(unused -> epoch < leader.epoch())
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
