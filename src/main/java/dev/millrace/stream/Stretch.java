package dev.millrace.stream;

import dev.millrace.model.PartitionId;
import dev.millrace.model.Payload;
import dev.millrace.partition.PartitionRequest.Chunk;
import dev.millrace.record.Aborted;
import dev.millrace.record.Batch;
import dev.millrace.record.RecordCursor;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * What one read of a partition brought, decompressed and cut into spans that follow one another
 * without a hole. However large a batch is, it is decompressed once and then taken span by span.
 *
 * @param bytes about how much memory it holds
 */
record Stretch(List<Span> spans, long bytes) {
  /** How much to ask the log for. */
  static final int READ_BYTES = 256 << 10;

  /** No further batch is opened past this. */
  private static final int ENOUGH_PLAIN_BYTES = 1 << 20;

  private static final int SPAN_BYTES = 48 << 10;

  /** About what a record's place and time add to it as JSON. */
  private static final int BYTES_PER_RECORD = 64;

  private static final int BYTES_PER_RUN = 160;

  /**
   * Work for a worker. It releases the payload, which was read at {@code offset}. The first batch
   * may begin earlier. Markers and aborted records are left out.
   */
  static Stretch decode(PartitionId partition, long offset, Chunk chunk) throws IOException {
    Payload payload = chunk.payload();
    ByteBuf batches;
    try {
      batches = Unpooled.wrappedBuffer(new byte[payload.size()]);
      payload.copyTo(batches.clear());
    } finally {
      payload.release();
    }
    long from = batches.isReadable() ? Math.min(offset, Batch.of(batches).baseOffset()) : offset;
    var cutter = new Cutter(partition, from);
    Predicate<Batch> isAborted = Aborted.anyOf(chunk.aborted());
    long reached = offset;
    int at = 0;
    while (at < batches.writerIndex() && cutter.plainBytes < ENOUGH_PLAIN_BYTES) {
      var batch = new Batch(batches, at);
      if (!batch.isControl() && !isAborted.test(batch)) {
        cutter.add(batch);
      }
      reached = batch.nextOffset();
      at += batch.size();
    }
    cutter.endSpan(at < batches.writerIndex() ? reached : chunk.nextOffset());
    return new Stretch(cutter.spans, batches.capacity() + cutter.extraBytes);
  }

  long from() {
    return spans.get(0).from();
  }

  long next() {
    return spans.get(spans.size() - 1).next();
  }

  /** The span that holds the offset, or the last one. */
  Span spanAt(long offset) {
    int low = 0;
    int high = spans.size() - 1;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (spans.get(middle).next() <= offset) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return spans.get(low);
  }

  private static final class Cutter {
    final List<Span> spans = new ArrayList<>();
    long plainBytes;
    long extraBytes;

    private final PartitionId partition;
    private final List<Span.Run> runs = new ArrayList<>();
    private long spanFrom;
    private int spanBytes;

    Cutter(PartitionId partition, long from) {
      this.partition = partition;
      spanFrom = from;
    }

    void add(Batch batch) {
      var cursor = new RecordCursor(batch);
      RecordCursor runStart = cursor.fork();
      int count = 0;
      while (cursor.next()) {
        count++;
        spanBytes += cursor.size() + BYTES_PER_RECORD;
        plainBytes += cursor.size();
        extraBytes += batch.isCompressed() ? cursor.size() : 0;
        if (spanBytes >= SPAN_BYTES) {
          endRun(runStart, count);
          endSpan(cursor.offset() + 1);
          runStart = cursor.fork();
          count = 0;
        }
      }
      endRun(runStart, count);
    }

    void endSpan(long next) {
      if (next > spanFrom || spans.isEmpty()) {
        spans.add(new Span(partition, spanFrom, next, spanBytes, List.copyOf(runs)));
      }
      runs.clear();
      spanFrom = next;
      spanBytes = 0;
    }

    private void endRun(RecordCursor start, int count) {
      if (count > 0) {
        runs.add(new Span.Run(start, count));
        extraBytes += BYTES_PER_RUN;
      }
    }
  }
}
