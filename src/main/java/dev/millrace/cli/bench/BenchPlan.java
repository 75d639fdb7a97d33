package dev.millrace.cli.bench;

import dev.millrace.record.CompressionCodec;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What to measure. Without a rate, records are sent as fast as the broker accepts them. */
record BenchPlan(
    String topic,
    int partitions,
    int size,
    CompressionCodec compression,
    @Nullable Long rate,
    Limit warmUp,
    Limit measured) {

  /** Ends a phase after a number of records or a time, whichever comes first. */
  record Limit(long records, long nanos) {
    static Limit of(long records, @Nullable Duration time) {
      return new Limit(records, time == null ? Long.MAX_VALUE : TimeUnit.NANOSECONDS.convert(time));
    }

    /** Progress from 0. It is 1 or more once the limit is reached. */
    double fractionDone(long sent, long elapsedNanos) {
      return nanos == 0 ? 1 : Math.max((double) sent / records, (double) elapsedNanos / nanos);
    }
  }

  /**
   * A record's scheduled send time, since the start. At a fixed rate it does not depend on when
   * earlier records were sent, so a stall counts against every record that it delays (no
   * coordinated omission).
   */
  long dueNanos(long number, long elapsedNanos) {
    return rate == null ? elapsedNanos : (long) (number * 1e9 / rate);
  }
}
