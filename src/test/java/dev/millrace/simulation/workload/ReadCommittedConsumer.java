package dev.millrace.simulation.workload;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.api.PartitionRequest.DescribeLeader;
import dev.millrace.partition.api.PartitionRequest.Read;
import dev.millrace.partition.api.PartitionRequest.ReadResult;
import dev.millrace.record.Batch;
import dev.millrace.simulation.cluster.LeaderRoute;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.TrackedPartition;
import dev.millrace.testing.CommittedRecords;
import java.io.IOException;
import java.util.List;

/** Reads the committed records of one partition, and shows the checker all that it gets. */
final class ReadCommittedConsumer {
  private final SimulatedCluster cluster;
  private final TransactionChecker checker;
  private final TrackedPartition partition;
  private long offset;
  private boolean isAtEnd;

  ReadCommittedConsumer(
      SimulatedCluster cluster, TransactionChecker checker, TrackedPartition partition) {
    this.cluster = cluster;
    this.checker = checker;
    this.partition = partition;
  }

  /** Whether it has read up to the high watermark, which an open transaction prevents. */
  boolean isAtEnd() {
    return isAtEnd;
  }

  void jump() {
    offset = cluster.random.between(0, (int) offset);
  }

  void step(int maxBytes) {
    long from = offset;
    LeaderRoute.find(cluster, partition.id())
        .ifPresent(
            route ->
                route.call(
                    new Read(partition.id(), route.epoch(), from, maxBytes, true, true),
                    chunk -> onChunk(from, chunk),
                    code -> onError(route, code)));
  }

  private void onChunk(long from, ReadResult chunk) {
    List<Batch> batches;
    try {
      batches = CommittedRecords.batchesOf(chunk.payload());
    } catch (IOException | BrokerException truncatedOrDamaged) {
      return;
    }
    checker.onRead(
        partition, from, chunk.nextOffset(), CommittedRecords.of(batches, chunk.aborted(), from));
    offset = chunk.nextOffset();
    isAtEnd = offset >= Math.max(chunk.bounds().highWatermark(), checker.endOffset(partition));
  }

  private void onError(LeaderRoute route, ErrorCode code) {
    if (code == ErrorCode.OFFSET_OUT_OF_RANGE) {
      route.call(
          new DescribeLeader(partition.id()),
          status -> offset = status.bounds().logStartOffset(),
          unused -> {});
    }
  }
}
