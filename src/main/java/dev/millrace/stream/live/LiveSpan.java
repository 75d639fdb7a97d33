package dev.millrace.stream.live;

import com.google.common.collect.Lists;
import dev.millrace.stream.render.Change;
import dev.millrace.stream.render.RecordSpan;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The changes in a range of a partition that has just been read. Every loop shares them. */
public final class LiveSpan {
  private static final int BYTES_PER_SPAN = 256;

  private final int partition;
  private final long from;
  private final long next;
  private final int bytes;
  private final Supplier<List<Change>> decoder;
  private volatile @Nullable List<Change> changes;

  /** The decoder may be called on any thread, and more than once. */
  public LiveSpan(int partition, long from, long next, int bytes, Supplier<List<Change>> decoder) {
    this.partition = partition;
    this.from = from;
    this.next = next;
    this.bytes = bytes;
    this.decoder = decoder;
  }

  /** Says only that the partition has been read up to the offset. */
  public static LiveSpan emptyAt(int partition, long offset) {
    return new LiveSpan(partition, offset, offset, 0, List::of);
  }

  static LiveSpan of(RecordSpan span) {
    return new LiveSpan(
        span.partition().index(),
        span.from(),
        span.next(),
        span.bytes(),
        () -> Lists.transform(span.decode(), Change::append));
  }

  public int partition() {
    return partition;
  }

  long from() {
    return from;
  }

  long next() {
    return next;
  }

  /** The approximate memory held. */
  int bytes() {
    return bytes + BYTES_PER_SPAN;
  }

  List<Change> changes() {
    List<Change> decoded = changes;
    if (decoded == null) {
      decoded = List.copyOf(decoder.get());
      changes = decoded;
    }
    return decoded;
  }
}
