package dev.millrace.partition.repair;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.concurrent.atomic.LongAdder;

/** The metrics of damage, repair and the scrub on a node. */
public final class DamageMeters {
  private final Counter found;
  private final Counter repaired;
  private final Counter scrubbedBytes;
  private final LongAdder outstanding = new LongAdder();
  private final LongAdder unscrubbedBytes = new LongAdder();

  public DamageMeters(MeterRegistry registry) {
    found =
        Counter.builder("millrace.damage.found")
            .description("Damaged ranges found in this node's logs")
            .register(registry);
    repaired =
        Counter.builder("millrace.damage.repaired")
            .description("Damaged ranges repaired from another replica")
            .register(registry);
    scrubbedBytes =
        Counter.builder("millrace.scrub.bytes")
            .description("Bytes that the scrub has checked")
            .register(registry);
    Gauge.builder("millrace.damaged.ranges", outstanding, LongAdder::sum)
        .description("Known damaged ranges in this node's logs")
        .register(registry);
    Gauge.builder("millrace.scrub.remaining.bytes", unscrubbedBytes, LongAdder::sum)
        .description("Bytes that the running scrub has yet to check")
        .register(registry);
  }

  /** The known ranges that are neither repaired nor deleted, up to a second ago. */
  public long damagedRanges() {
    return outstanding.sum();
  }

  void recordDamage(long foundRanges, long repairedRanges, long outstandingChange) {
    found.increment((double) foundRanges);
    repaired.increment((double) repairedRanges);
    outstanding.add(outstandingChange);
  }

  void recordScrub(long bytes, long remainingChange) {
    scrubbedBytes.increment((double) bytes);
    unscrubbedBytes.add(remainingChange);
  }
}
