package dev.millrace.testing;

import dev.millrace.model.Payload;
import dev.millrace.record.AbortedTxn;
import dev.millrace.record.Batch;
import dev.millrace.record.RecordContents;
import dev.millrace.record.RecordCursor;
import dev.millrace.record.TransactionMarker;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Reads a fetch as Kafka's consumers do, who are told only where each aborted transaction begins.
 */
public final class CommittedRecords {
  private CommittedRecords() {}

  /** Releases the payload. */
  public static List<Batch> batchesOf(Payload payload) throws IOException {
    ByteBuf bytes = Unpooled.wrappedBuffer(new byte[payload.size()]).clear();
    try {
      payload.copyTo(bytes);
    } finally {
      payload.release();
    }
    List<Batch> batches = new ArrayList<>();
    for (int at = 0; at < bytes.writerIndex(); at += new Batch(bytes, at).size()) {
      batches.add(new Batch(bytes, at));
    }
    return batches;
  }

  public static SortedMap<Long, RecordContents> of(
      List<Batch> batches, List<AbortedTxn> aborted, long from) {
    Queue<AbortedTxn> ahead =
        new PriorityQueue<>(Comparator.comparingLong(AbortedTxn::firstOffset));
    ahead.addAll(aborted);
    Set<Long> aborting = new HashSet<>();
    SortedMap<Long, RecordContents> records = new TreeMap<>();
    for (Batch batch : batches) {
      while (!ahead.isEmpty() && ahead.element().firstOffset() < batch.nextOffset()) {
        aborting.add(ahead.remove().producerId());
      }
      if (batch.isControl()) {
        if (!TransactionMarker.of(batch).isCommit()) {
          aborting.remove(batch.producerId());
        }
      } else if (!batch.isTransactional() || !aborting.contains(batch.producerId())) {
        for (var cursor = new RecordCursor(batch); cursor.next(); ) {
          records.put(cursor.offset(), cursor.message());
        }
      }
    }
    return records.tailMap(from);
  }
}
