package dev.millrace.partition;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.concurrent.TimeUnit;

/** What the partitions of a node report. */
public final class PartitionMeters {
  private final Counter recordsIn;
  private final Counter bytesIn;
  private final Counter bytesOut;
  private final Timer flushes;

  public PartitionMeters(MeterRegistry registry) {
    recordsIn =
        Counter.builder("millrace.records.in").description("Records stored").register(registry);
    bytesIn = Counter.builder("millrace.bytes.in").description("Bytes stored").register(registry);
    bytesOut = Counter.builder("millrace.bytes.out").description("Bytes read").register(registry);
    flushes = Timer.builder("millrace.flush").description("Flushes of a log").register(registry);
  }

  void stored(long records, long bytes) {
    recordsIn.increment((double) records);
    bytesIn.increment((double) bytes);
  }

  void read(int bytes) {
    bytesOut.increment(bytes);
  }

  void flushed(long nanos) {
    flushes.record(nanos, TimeUnit.NANOSECONDS);
  }
}
