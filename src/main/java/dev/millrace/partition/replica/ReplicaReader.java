package dev.millrace.partition.replica;

import dev.millrace.log.Log;
import dev.millrace.log.format.EpochEnd;
import dev.millrace.log.read.Slice;
import dev.millrace.log.read.TimestampAndOffset;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.MemoryPayload;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.api.PartitionRequest.LeaderStatus;
import dev.millrace.partition.api.PartitionRequest.ListOffset;
import dev.millrace.partition.api.PartitionRequest.OffsetKind;
import dev.millrace.partition.api.PartitionRequest.OffsetResult;
import dev.millrace.partition.api.PartitionRequest.Read;
import dev.millrace.partition.api.PartitionRequest.ReadResult;
import dev.millrace.partition.leader.PartitionLeader;
import dev.millrace.record.Batch;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Reads and offset lookups in a replica. Clients never see past the high watermark. */
public final class ReplicaReader {
  /** Logs that differ further back than this are not compared, and the more recent one wins. */
  private static final int SUMMARY_EPOCHS = 100;

  private ReplicaReader() {}

  /** An offset that is written but not yet committed is in range: its reader just has to wait. */
  public static void requireInRange(Replica partition, long offset) {
    Log log = partition.log();
    if (offset < log.startOffset() || offset > log.endOffset()) {
      throw outOfRange(partition, offset);
    }
  }

  public static BrokerException outOfRange(Replica partition, long offset) {
    OffsetBounds bounds = partition.bounds();
    return new BrokerException(
        ErrorCode.OFFSET_OUT_OF_RANGE,
        "Offset %d is outside %s, which runs from %d to %d"
            .formatted(offset, partition, bounds.logStartOffset(), bounds.highWatermark()));
  }

  public static Future<ReadResult> read(Replica partition, Read request) {
    requireInRange(partition, request.offset());
    OffsetBounds bounds = partition.bounds();
    long offset = request.offset();
    long end = bounds.end(request.stableOnly());
    if (offset >= end) {
      return Future.succeededFuture(new ReadResult(MemoryPayload.EMPTY, offset, bounds));
    }
    if (request.stableOnly()) {
      return partition
          .log()
          .readStable(offset, end, request.maxBytes(), request.atLeastOne())
          .recover(failure -> translateFailure(partition, offset, failure))
          .map(
              read ->
                  new ReadResult(read.slice(), read.slice().nextOffset(), bounds, read.aborted()));
    }
    return slice(partition, offset, end, request.maxBytes(), request.atLeastOne())
        .map(slice -> new ReadResult(slice, slice.nextOffset(), bounds));
  }

  public static Future<Slice> slice(
      Replica partition, long offset, long upTo, int maxBytes, boolean atLeastOne) {
    return partition
        .log()
        .read(offset, upTo, maxBytes, atLeastOne)
        .recover(failure -> translateFailure(partition, offset, failure));
  }

  private static <T> Future<T> translateFailure(Replica partition, long offset, Throwable failure) {
    return Future.failedFuture(
        failure instanceof BrokerException refusal && refusal.code() == ErrorCode.CORRUPT_MESSAGE
            ? partition.onCorruption(offset, refusal)
            : failure);
  }

  /** Rejects a lookup at a new leader, so that the end of a partition never seems to move back. */
  public static void requireHighWatermarkInEpoch(PartitionLeader leader) {
    if (!leader.isHighWatermarkInEpoch()) {
      throw new BrokerException(
          ErrorCode.OFFSET_NOT_AVAILABLE,
          "The new leader of " + leader.replica() + " does not know yet how far it is committed");
    }
  }

  public static Future<LeaderStatus> status(PartitionLeader leader) {
    requireHighWatermarkInEpoch(leader);
    Replica partition = leader.replica();
    Log log = partition.log();
    // A replica can have fetched gaps that its own compaction has not reached.
    long compacted =
        partition.topic().settings().compacts() ? log.endOffset() : log.compactedOffset();
    long gaplessFrom = Math.max(compacted, partition.producers().afterLastMarker());
    long logVersion = ((long) leader.epoch() << Integer.SIZE) + log.rewrites();
    return Future.succeededFuture(
        new LeaderStatus(partition.bounds(), log.sizeBytes(), gaplessFrom, logVersion));
  }

  public static Future<OffsetResult> find(PartitionLeader leader, ListOffset request) {
    if (request.kind() != OffsetKind.EARLIEST) {
      requireHighWatermarkInEpoch(leader);
    }
    OffsetBounds bounds = leader.replica().bounds();
    Log log = leader.replica().log();
    long end = bounds.end(request.stableOnly());
    return switch (request.kind()) {
      case EARLIEST ->
          boundary(
              bounds.logStartOffset(), log.epochAt(bounds.logStartOffset()).orElse(leader.epoch()));
      case LATEST -> boundary(end, leader.epoch());
      case TIMESTAMP -> log.firstAtOrAfter(request.timestamp(), end).map(ReplicaReader::found);
      case MAX_TIMESTAMP -> log.maxTimestamp(end).map(ReplicaReader::found);
    };
  }

  public static Future<OffsetResult> epochEnd(PartitionLeader leader, int epoch) {
    Log log = leader.replica().log();
    if (epoch < 0 || epoch > leader.epoch()) {
      return Future.succeededFuture(new OffsetResult.NotFound());
    }
    // The current epoch has begun even if nothing was written in it yet.
    return log.endOfEpoch(epoch)
        .filter(unused -> epoch < leader.epoch())
        .map(end -> boundary(end.endOffset(), end.epoch()))
        .orElseGet(() -> boundary(log.endOffset(), epoch));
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

  private static Future<OffsetResult> boundary(long offset, int epoch) {
    return Future.succeededFuture(new OffsetResult.Found(offset, Batch.NO_TIMESTAMP, epoch));
  }

  private static OffsetResult found(Optional<TimestampAndOffset> result) {
    return result
        .<OffsetResult>map(
            at -> new OffsetResult.Found(at.offset(), at.timestamp(), at.leaderEpoch()))
        .orElseGet(OffsetResult.NotFound::new);
  }
}
