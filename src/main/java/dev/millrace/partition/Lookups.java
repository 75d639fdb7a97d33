package dev.millrace.partition;

import dev.millrace.log.EpochEnd;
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
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Reads and searches in a partition. None of them sees past the high watermark. */
final class Lookups {
  /** Logs that differ further back than this are not compared, and the more recent one wins. */
  private static final int SUMMARY_EPOCHS = 100;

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
    long offset = request.offset();
    long end = bounds.end(request.stableOnly());
    if (offset >= end) {
      return Future.succeededFuture(new Chunk(MemoryPayload.EMPTY, offset, bounds));
    }
    if (request.stableOnly()) {
      return partition
          .log()
          .readStable(offset, end, request.maxBytes(), request.atLeastOne())
          .recover(failure -> explain(partition, offset, failure))
          .map(read -> new Chunk(read.slice(), read.slice().nextOffset(), bounds, read.aborted()));
    }
    return slice(partition, offset, end, request.maxBytes(), request.atLeastOne())
        .map(slice -> new Chunk(slice, slice.nextOffset(), bounds));
  }

  static Future<Slice> slice(
      Partition partition, long offset, long upTo, int maxBytes, boolean atLeastOne) {
    return partition
        .log()
        .read(offset, upTo, maxBytes, atLeastOne)
        .recover(failure -> explain(partition, offset, failure));
  }

  private static <T> Future<T> explain(Partition partition, long offset, Throwable failure) {
    return Future.failedFuture(
        failure instanceof Refusal refusal && refusal.code() == ErrorCode.CORRUPT_MESSAGE
            ? partition.onDamage(offset, refusal)
            : failure);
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
    Partition partition = leader.partition();
    Log log = partition.log();
    // A replica can have copied gaps that its own compaction has not come to.
    long compacted =
        partition.topic().settings().compacts() ? log.endOffset() : log.compactedOffset();
    long gaplessFrom = Math.max(compacted, partition.producers().afterLastMarker());
    long edition = ((long) leader.epoch() << Integer.SIZE) + log.rewrites();
    return Future.succeededFuture(
        new Status(partition.bounds(), log.sizeBytes(), gaplessFrom, edition));
  }

  static Future<Found> find(Leader leader, FindOffset request) {
    if (request.landmark() != Landmark.EARLIEST) {
      requireSettled(leader);
    }
    Bounds bounds = leader.partition().bounds();
    Log log = leader.partition().log();
    long end = bounds.end(request.stableOnly());
    return switch (request.landmark()) {
      case EARLIEST ->
          edge(bounds.startOffset(), log.epochAt(bounds.startOffset()).orElse(leader.epoch()));
      case LATEST -> edge(end, leader.epoch());
      case TIME -> log.firstAtOrAfter(request.timestamp(), end).map(Lookups::found);
      case NEWEST_TIMESTAMP -> log.newest(end).map(Lookups::found);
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

  /** Newest first. */
  static List<EpochEnd> latestEpochs(Log log) {
    List<EpochEnd> epochs = new ArrayList<>();
    for (int epoch = log.epochAt(log.endOffset() - 1).orElse(-1);
        epoch >= 0 && epochs.size() < SUMMARY_EPOCHS; ) {
      EpochEnd run = log.endOfEpoch(epoch).orElseThrow();
      if (run.endOffset() <= log.startOffset() && !epochs.isEmpty()) {
        break;
      }
      epochs.add(run);
      epoch = run.epoch() - 1;
    }
    return epochs;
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
