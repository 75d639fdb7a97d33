package dev.millrace.pipe.runtime;

import dev.millrace.broker.fetch.FetchLimits;
import dev.millrace.broker.fetch.FetchResult;
import dev.millrace.broker.fetch.PartitionFetch;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.api.PartitionRequest;
import dev.millrace.partition.api.PartitionRequest.ReadResult;
import dev.millrace.record.AbortedTxn;
import dev.millrace.record.Batch;
import dev.millrace.record.RecordCursor;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads a topic's committed records. */
public final class TopicSource implements PipeSource {
  private static final int PARTITION_FETCH_BYTES = 1 << 20;
  private static final long FETCH_MAX_WAIT_MS = 500;
  private static final long RETRY_BACKOFF_MS = 100;

  private final TaskContext context;
  private final String name;
  private final OffsetOutOfRangeHandler outOfRangeHandler;
  private int rotation;

  public TopicSource(TaskContext context, String name) {
    this.context = context;
    this.name = name;
    outOfRangeHandler = new OffsetOutOfRangeHandler(context);
  }

  @Override
  public @Nullable Topic topic() {
    return context.findTopic(name);
  }

  @Override
  public SourcePosition earliest(AssignedPartition partition) {
    return SourcePosition.at(outOfRangeHandler.boundsOf(partition).logStartOffset());
  }

  @Override
  public void poll(List<AssignedPartition> partitions, Receiver receiver) throws Exception {
    // Rotated, since the first partitions of a fetch are served first.
    List<AssignedPartition> rotated = new ArrayList<>(partitions);
    Collections.rotate(rotated, rotation++);
    Deque<FetchResult> results = new ArrayDeque<>(fetch(rotated));
    BrokerException error = null;
    boolean hasRecords = false;
    try {
      for (AssignedPartition partition : rotated) {
        FetchResult result = results.remove();
        if (result instanceof FetchResult.Records fetched) {
          hasRecords |= result.size() > 0;
          decode(partition, fetched.chunk(), receiver);
        } else if (result instanceof FetchResult.Failed failed) {
          if (failed.error().code() == ErrorCode.OFFSET_OUT_OF_RANGE) {
            outOfRangeHandler.reset(partition, receiver);
          } else {
            error = failed.error();
          }
        }
      }
    } finally {
      results.forEach(FetchResult::release);
    }
    // One partition without a leader must not hold up the others.
    if (error != null && !hasRecords) {
      if (!error.code().isRetriable()) {
        throw error;
      }
      context.calls().sleep(RETRY_BACKOFF_MS);
    }
  }

  private List<FetchResult> fetch(List<AssignedPartition> partitions) {
    List<PartitionFetch> fetches =
        partitions.stream()
            .map(
                partition ->
                    new PartitionFetch(
                        new PartitionRequest.ReadPosition(
                            partition.id(),
                            PartitionRequest.ANY_EPOCH,
                            partition.position().offset()),
                        PARTITION_FETCH_BYTES))
            .toList();
    var limits = new FetchLimits(MAX_BYTES, 1, FETCH_MAX_WAIT_MS, true);
    return context
        .calls()
        .await(
            broker ->
                context.calls().wakeable(broker.reads().fetch(context.owner(), fetches, limits)),
            unwanted -> unwanted.forEach(FetchResult::release));
  }

  private static void decode(AssignedPartition partition, ReadResult read, Receiver receiver)
      throws Exception {
    ByteBuf batches = Unpooled.buffer(read.payload().size());
    try {
      read.payload().copyTo(batches);
    } finally {
      read.payload().release();
    }
    long from = partition.position().offset();
    Predicate<Batch> isAborted = AbortedTxn.anyOf(read.aborted());
    List<PipeRecord> records = new ArrayList<>();
    long bytes = 0;
    for (int at = 0; at < batches.writerIndex(); at += new Batch(batches, at).size()) {
      var batch = new Batch(batches, at);
      if (batch.isControl() || isAborted.test(batch)) {
        continue;
      }
      for (var cursor = new RecordCursor(batch); cursor.next(); ) {
        if (cursor.offset() < from) {
          continue;
        }
        var record =
            new PipeRecord(
                partition.index(),
                cursor.offset(),
                cursor.message(),
                SourcePosition.at(cursor.offset() + 1));
        records.add(record);
        bytes += cursor.size();
        if (bytes >= MAX_BYTES || records.size() == MAX_RECORDS) {
          receiver.accept(partition, records, record.nextPosition());
          if (!partition.position().equals(record.nextPosition())) {
            return;
          }
          records = new ArrayList<>();
          bytes = 0;
        }
      }
    }
    receiver.accept(partition, records, SourcePosition.at(Math.max(from, read.nextOffset())));
  }
}
