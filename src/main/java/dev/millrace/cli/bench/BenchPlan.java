package dev.millrace.cli.bench;

import dev.millrace.record.CompressionCodec;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What to measure. Without a rate, records go as fast as they are taken. */
record BenchPlan(
    String topic,
    int partitions,
    int size,
    CompressionCodec compression,
    @Nullable Long rate,
    Limit warmUp,
    Limit measured) {

  /** Whichever comes first. */
  record Limit(long records, long nanos) {
    static Limit of(long records, @Nullable Duration time) {
      return new Limit(records, time == null ? Long.MAX_VALUE : TimeUnit.NANOSECONDS.convert(time));
    }

    /** From 0, and 1 or more once it is reached. */
    double fractionDone(long sent, long elapsedNanos) {
      return nanos == 0 ? 1 : Math.max((double) sent / records, (double) elapsedNanos / nanos);
    }
  }

  /**
   * When a record should go, since the start. At a fixed rate that does not depend on when the
   * earlier ones went, so a stall counts against every record that it delays.
   */
  long dueNanos(long number, long elapsedNanos) {
    return rate == null ? elapsedNanos : (long) (number * 1e9 / rate);
  }
}
