package dev.millrace.simulation.workload;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.api.PartitionRequest.ListOffset;
import dev.millrace.partition.api.PartitionRequest.OffsetKind;
import dev.millrace.partition.api.PartitionRequest.OffsetResult;
import dev.millrace.partition.api.PartitionRequest.Read;
import dev.millrace.partition.api.PartitionRequest.ReadResult;
import dev.millrace.record.Batch;
import dev.millrace.simulation.cluster.Coverage;
import dev.millrace.simulation.cluster.Invariant;
import dev.millrace.simulation.cluster.LeaderRoute;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.StoredBatch;
import dev.millrace.simulation.cluster.TrackedPartition;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Reads one partition, and records all that it is shown in the {@link TrackedPartition}. */
public final class PartitionConsumer {
  private final SimulatedCluster cluster;
  private final TrackedPartition partition;
  private long offset;
  private boolean isAtEnd;

  public PartitionConsumer(SimulatedCluster cluster, TrackedPartition partition) {
    this.cluster = cluster;
    this.partition = partition;
  }

  /** Whether it has read all that was exposed to any client. */
  boolean isAtEnd() {
    return isAtEnd;
  }

  public void rewind() {
    offset = 0;
  }

  public void step() {
    readAt(offset, served -> {});
  }

  /** The listener gets the batches, unless the read fails. */
  public void readAt(long from, Consumer<List<StoredBatch>> onServed) {
    LeaderRoute.find(cluster, partition.id())
        .ifPresent(
            route ->
                route.call(
                    new Read(partition.id(), route.epoch(), from, 4000, true),
                    chunk -> onServed.accept(onChunk(route, chunk)),
                    code -> onError(route, code)));
  }

  private List<StoredBatch> onChunk(LeaderRoute route, ReadResult chunk) {
    partition.onServed(route.leader(), route.epoch());
    ByteBuf bytes = Unpooled.buffer();
    try {
      chunk.payload().copyTo(bytes);
    } catch (IOException | BrokerException truncatedOrDamaged) {
      return List.of();
    } finally {
      chunk.payload().release();
    }
    List<StoredBatch> served = new ArrayList<>();
    while (bytes.isReadable()) {
      Batch batch = Batch.of(bytes);
      Invariant.NO_OFFSET_THAT_WAS_SEEN_CHANGES.require(
          batch.checksumMatches(), () -> partition + " serves a corrupt batch");
      cluster.trace.cover(Coverage.READ);
      partition.onExposed(route.epoch(), StoredBatch.of(batch), false);
      served.add(StoredBatch.of(batch));
      bytes.skipBytes(batch.size());
    }
    offset = chunk.nextOffset();
    isAtEnd = offset >= partition.exposedEndOffset();
    return served;
  }

  private void onError(LeaderRoute route, ErrorCode code) {
    if (code == ErrorCode.OFFSET_OUT_OF_RANGE) {
      route.call(
          new ListOffset(partition.id(), route.epoch(), OffsetKind.EARLIEST, 0),
          found -> {
            offset = ((OffsetResult.Found) found).offset();
            if (offset > 0) {
              cluster.trace.cover(Coverage.LOG_START_OFFSET_ADVANCED);
            }
          },
          error -> {});
    }
  }
}
