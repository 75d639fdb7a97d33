package dev.millrace.cli.produce;

import dev.millrace.record.Batch;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.CompressionCodec;
import dev.millrace.record.RecordContents;
import dev.millrace.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Records for one partition that have no outcome yet, and where each stood in the input. */
final class PendingBatch {
  /** For each record, its number and its line. */
  private static final int PLACE_BYTES = 2 * Long.BYTES;

  final int partition;
  boolean isInFlight;

  /** Whether an attempt ended without saying if the batch was stored. */
  boolean isInDoubt;

  private final int sequence;
  private final BatchBuilder builder;
  private long[] places = new long[16];
  private @Nullable ByteBuffer encoded;

  PendingBatch(int partition, int sequence, int expectedBytes) {
    this.partition = partition;
    this.sequence = sequence;
    builder = new BatchBuilder(expectedBytes);
  }

  void add(RecordContents record, long number, long line) {
    int at = 2 * count();
    if (at == places.length) {
      places = Arrays.copyOf(places, 2 * at);
    }
    places[at] = number;
    places[at + 1] = line;
    builder.add(record);
  }

  int count() {
    return builder.count();
  }

  /** Before compression. */
  int size() {
    return builder.size();
  }

  int memory() {
    return size() + count() * PLACE_BYTES;
  }

  long number(int index) {
    return places[2 * index];
  }

  long line(int index) {
    return places[2 * index + 1];
  }

  /** Sequence numbers wrap to 0 after the largest int. */
  int nextSequence() {
    return (sequence + count()) & Integer.MAX_VALUE;
  }

  ByteBuffer encode(long producerId, short epoch, CompressionCodec codec) {
    if (encoded == null) {
      encoded = builder.producer(producerId, epoch, sequence).build(codec).nioBuffer();
    }
    return encoded.duplicate();
  }

  /** Two batches with the same records and sequence numbers, so that later batches still follow. */
  List<PendingBatch> halves() {
    var cursor = new RecordCursor(Batch.of(builder.build()));
    PendingBatch first = copy(cursor, 0, count() / 2, sequence);
    return List.of(first, copy(cursor, count() / 2, count(), first.nextSequence()));
  }

  private PendingBatch copy(RecordCursor cursor, int from, int to, int firstSequence) {
    var part = new PendingBatch(partition, firstSequence, size() / 2);
    part.isInDoubt = isInDoubt;
    for (int index = from; index < to && cursor.next(); index++) {
      part.add(cursor.message(), number(index), line(index));
    }
    return part;
  }
}
