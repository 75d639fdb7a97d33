package dev.millrace.pipe;

import dev.millrace.broker.pipe.PipeReport.Counts;
import dev.millrace.broker.pipe.PipeReport.State;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;

/** One pipe's meters on this node, for as long as it exists. */
final class PipeMetrics {
  private final MeterRegistry registry;
  private final String name;
  private final LocalPipe pipe;
  private final List<Meter> meters = new ArrayList<>();

  PipeMetrics(MeterRegistry registry, String name, LocalPipe pipe) {
    this.registry = registry;
    this.name = name;
    this.pipe = pipe;
    meters.add(
        Gauge.builder(
                "millrace.pipe.failing",
                pipe,
                it -> it.state().compareTo(State.RETRYING) >= 0 ? 1 : 0)
            .description("1 while this node's share of the pipe is retrying or has failed")
            .tag("pipe", name)
            .register(registry));
    registerCounter("delivered", Counts::delivered);
    registerCounter("filtered", Counts::filtered);
    registerCounter("dead", Counts::deadLetters);
    registerCounter("lost", Counts::lost);
  }

  void remove() {
    meters.forEach(registry::remove);
  }

  private void registerCounter(String outcome, ToDoubleFunction<Counts> part) {
    meters.add(
        FunctionCounter.builder(
                "millrace.pipe.records", pipe, it -> part.applyAsDouble(it.counts()))
            .description("Records that this node's share of the pipe has dealt with")
            .tags("pipe", name, "outcome", outcome)
            .register(registry));
  }
}
