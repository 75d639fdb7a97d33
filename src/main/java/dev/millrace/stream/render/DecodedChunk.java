package dev.millrace.stream.render;

import dev.millrace.model.PartitionId;
import dev.millrace.record.AbortedTxn;
import dev.millrace.record.Batch;
import dev.millrace.record.RecordCursor;
import dev.millrace.record.SchemaIds;
import dev.millrace.schema.SchemaSet;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The result of one read of a partition, decompressed and split into contiguous spans. However
 * large a batch is, it is decompressed once and then consumed span by span.
 *
 * @param bytes the approximate memory that the chunk holds
 * @param schemaIds those that its records name. Their schemas are added by {@link #with}.
 */
public record DecodedChunk(List<RecordSpan> spans, long bytes, Set<Integer> schemaIds) {
  /** The size of one read from the log. */
  public static final int READ_BYTES = 256 << 10;

  /** No further batch is decompressed past this size. */
  private static final int MAX_UNCOMPRESSED_BYTES = 1 << 20;

  private static final int SPAN_BYTES = 48 << 10;

  /** So that one job for a worker covers a read, when a filter passes little of it. */
  private static final int JOINED_SPANS = 8;

  /** About what a record's partition, offset and timestamp add to its JSON. */
  private static final int BYTES_PER_RECORD = 64;

  private static final int BYTES_PER_RANGE = 160;

  /** May decompress. Transaction markers and aborted records are left out. */
  public static DecodedChunk decode(FetchedBatches fetched) {
    ByteBuf batches = fetched.bytes();
    long offset = fetched.offset();
    long from = batches.isReadable() ? Math.min(offset, Batch.of(batches).baseOffset()) : offset;
    var splitter = new SpanSplitter(fetched.partition(), from);
    Predicate<Batch> isAborted = AbortedTxn.anyOf(fetched.aborted());
    long reached = offset;
    int position = 0;
    while (position < batches.writerIndex()
        && splitter.uncompressedBytes < MAX_UNCOMPRESSED_BYTES) {
      var batch = new Batch(batches, position);
      if (!batch.isControl() && !isAborted.test(batch)) {
        splitter.add(batch);
      }
      reached = batch.nextOffset();
      position += batch.size();
    }
    splitter.endSpan(position < batches.writerIndex() ? reached : fetched.nextOffset());
    return new DecodedChunk(
        splitter.spans, batches.capacity() + splitter.extraBytes, splitter.schemaIds.toSet());
  }

  public DecodedChunk with(SchemaSet schemas) {
    if (schemaIds.isEmpty()) {
      return this;
    }
    boolean lacksSome = !schemaIds.stream().allMatch(schemas::has);
    return new DecodedChunk(
        spans.stream().map(span -> span.with(schemas, lacksSome)).toList(), bytes, schemaIds);
  }

  public long from() {
    return spans.get(0).from();
  }

  public long next() {
    return spans.get(spans.size() - 1).next();
  }

  /** The span that holds the offset, or the last one, joined with a few that follow it. */
  public RecordSpan spanAt(long offset) {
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
    return RecordSpan.joined(spans.subList(low, Math.min(low + JOINED_SPANS, spans.size())));
  }

  private static final class SpanSplitter {
    final List<RecordSpan> spans = new ArrayList<>();
    final SchemaIds schemaIds = new SchemaIds();
    long uncompressedBytes;
    long extraBytes;

    private final PartitionId partition;
    private final List<RecordSpan.BatchRange> ranges = new ArrayList<>();
    private long spanFrom;
    private int spanBytes;

    SpanSplitter(PartitionId partition, long from) {
      this.partition = partition;
      spanFrom = from;
    }

    void add(Batch batch) {
      var cursor = new RecordCursor(batch);
      RecordCursor rangeStart = cursor.fork();
      int count = 0;
      while (cursor.next()) {
        count++;
        schemaIds.add(cursor);
        spanBytes += cursor.size() + BYTES_PER_RECORD;
        uncompressedBytes += cursor.size();
        extraBytes += batch.isCompressed() ? cursor.size() : 0;
        if (spanBytes >= SPAN_BYTES) {
          endRange(rangeStart, count);
          endSpan(cursor.offset() + 1);
          rangeStart = cursor.fork();
          count = 0;
        }
      }
      endRange(rangeStart, count);
    }

    void endSpan(long next) {
      if (next > spanFrom || spans.isEmpty()) {
        spans.add(
            new RecordSpan(
                partition, spanFrom, next, spanBytes, List.copyOf(ranges), SchemaSet.NONE, false));
      }
      ranges.clear();
      spanFrom = next;
      spanBytes = 0;
    }

    private void endRange(RecordCursor start, int count) {
      if (count > 0) {
        ranges.add(new RecordSpan.BatchRange(start, count));
        extraBytes += BYTES_PER_RANGE;
      }
    }
  }
}
