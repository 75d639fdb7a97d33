package dev.millrace.partition.leader;

import dev.millrace.log.Log;
import dev.millrace.log.read.TimestampAndOffset;
import dev.millrace.metadata.PartitionEnd;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.api.PartitionRequest.LeaderStatus;
import dev.millrace.partition.api.PartitionRequest.ListOffset;
import dev.millrace.partition.api.PartitionRequest.OffsetKind;
import dev.millrace.partition.api.PartitionRequest.OffsetResult;
import dev.millrace.partition.replica.Replica;
import dev.millrace.partition.replica.ReplicaReader;
import dev.millrace.record.Batch;
import io.vertx.core.Future;
import java.util.Optional;

/** Finds offsets on a leader: by position, by timestamp and by leader epoch. */
public final class OffsetLookups {
  private OffsetLookups() {}

  public static Future<LeaderStatus> describeLeader(PartitionLeader leader) {
    leader.requireHighWatermarkInEpoch();
    Replica replica = leader.replica();
    Log log = replica.log();
    // A replica can have fetched gaps that its own compaction has not reached.
    long compacted =
        replica.topic().settings().compacts() ? log.endOffset() : log.compactedOffset();
    long gaplessFrom =
        Math.max(
            compacted,
            Math.max(
                replica.producers().afterLastMarker(), replica.partitionState().resumeOffset()));
    long logVersion = ((long) leader.epoch() << Integer.SIZE) + log.rewrites();
    return Future.succeededFuture(
        new LeaderStatus(
            replica.bounds(), log.sizeBytes(), gaplessFrom, logVersion, log.endOffset()));
  }

  public static Future<PartitionEnd> end(PartitionLeader leader) {
    OffsetBounds bounds = leader.replica().bounds();
    Log log = leader.replica().log();
    var end =
        new PartitionEnd(
            leader.epoch(), bounds.logStartOffset(), bounds.highWatermark(), log.endOffset());
    // In a topic that opts out of fsync, a power cut could else move the end back.
    return log.syncedOffset() < bounds.highWatermark()
        ? leader.replica().flush().map(end)
        : Future.succeededFuture(end);
  }

  public static Future<OffsetResult> listOffset(PartitionLeader leader, ListOffset request) {
    if (request.kind() != OffsetKind.EARLIEST) {
      leader.requireHighWatermarkInEpoch();
    }
    OffsetBounds bounds = leader.replica().bounds();
    Log log = leader.replica().log();
    long end = bounds.end(request.readCommitted());
    return switch (request.kind()) {
      case EARLIEST ->
          withoutTimestamp(
              bounds.logStartOffset(), log.epochAt(bounds.logStartOffset()).orElse(leader.epoch()));
      case LATEST -> withoutTimestamp(end, leader.epoch());
      case TIMESTAMP -> found(leader, log.firstAtOrAfter(request.timestamp(), end));
      case MAX_TIMESTAMP -> found(leader, log.maxTimestamp(end));
    };
  }

  private static Future<OffsetResult> found(
      PartitionLeader leader, Future<Optional<TimestampAndOffset>> search) {
    return search
        .recover(failure -> ReplicaReader.translateFailure(leader.replica(), failure))
        .map(OffsetLookups::found);
  }

  public static Future<OffsetResult> offsetForLeaderEpoch(PartitionLeader leader, int epoch) {
    Log log = leader.replica().log();
    if (epoch < 0 || epoch > leader.epoch()) {
      return Future.succeededFuture(new OffsetResult.NotFound());
    }
    // The current epoch has begun even if nothing was written in it yet.
    return log.endOfEpoch(epoch)
        .filter(unused -> epoch < leader.epoch())
        .map(end -> withoutTimestamp(end.endOffset(), end.epoch()))
        .orElseGet(() -> withoutTimestamp(log.endOffset(), epoch));
  }

  private static Future<OffsetResult> withoutTimestamp(long offset, int epoch) {
    return Future.succeededFuture(new OffsetResult.Found(offset, Batch.NO_TIMESTAMP, epoch));
  }

  private static OffsetResult found(Optional<TimestampAndOffset> result) {
    return result
        .<OffsetResult>map(
            at -> new OffsetResult.Found(at.offset(), at.timestamp(), at.leaderEpoch()))
        .orElseGet(OffsetResult.NotFound::new);
  }
}
