package dev.millrace.simulation;

import dev.millrace.model.ErrorCode;
import dev.millrace.partition.PartitionRequest.Chunk;
import dev.millrace.partition.PartitionRequest.Inspect;
import dev.millrace.partition.PartitionRequest.Read;
import dev.millrace.record.Batch;
import dev.millrace.testing.CommittedRecords;
import java.io.IOException;
import java.util.List;

/** Reads the committed records of one partition, and shows the audit all that it gets. */
final class CommittedReader {
  private final Cluster cluster;
  private final Audit audit;
  private final Ledger ledger;
  private long offset;
  private boolean isAtEnd;

  CommittedReader(Cluster cluster, Audit audit, Ledger ledger) {
    this.cluster = cluster;
    this.audit = audit;
    this.ledger = ledger;
  }

  /** Whether it has read up to the high watermark, which no open transaction lets it. */
  boolean isAtEnd() {
    return isAtEnd;
  }

  void jump() {
    offset = cluster.dice.between(0, (int) offset);
  }

  void step(int maxBytes) {
    long from = offset;
    Route.find(cluster, ledger.id())
        .ifPresent(
            route ->
                route.ask(
                    new Read(ledger.id(), route.epoch(), from, maxBytes, true, true),
                    chunk -> onChunk(from, chunk),
                    code -> onRefusal(route, code)));
  }

  private void onChunk(long from, Chunk chunk) {
    List<Batch> batches;
    try {
      batches = CommittedRecords.batchesOf(chunk.payload());
    } catch (IOException truncated) {
      return;
    }
    audit.onRead(
        ledger, from, chunk.nextOffset(), CommittedRecords.of(batches, chunk.aborted(), from));
    offset = chunk.nextOffset();
    isAtEnd = offset >= Math.max(chunk.bounds().highWatermark(), audit.endOffset(ledger));
  }

  private void onRefusal(Route route, ErrorCode code) {
    if (code == ErrorCode.OFFSET_OUT_OF_RANGE) {
      route.ask(
          new Inspect(ledger.id()), status -> offset = status.bounds().startOffset(), unused -> {});
    }
  }
}
