package dev.millrace.node;

import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Placement;
import dev.millrace.partition.DiskReserve;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.vertx.core.metrics.MetricsOptions;
import io.vertx.micrometer.MetricsDomain;
import io.vertx.micrometer.MicrometerMetricsOptions;
import java.util.UUID;
import java.util.function.Predicate;

/** A node's meters, and their Prometheus text. */
final class Metrics {
  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private boolean hasJvmMeters;

  MeterRegistry registry() {
    return registry;
  }

  /**
   * Vert.x counts HTTP only. Its bus meters would cost on every message, and its TCP meters miss
   * what bypasses its sockets.
   */
  static MetricsOptions vertxOptions() {
    return new MicrometerMetricsOptions()
        .setEnabled(true)
        .setRegistryName(UUID.randomUUID().toString())
        .addDisabledMetricsCategory(MetricsDomain.EVENT_BUS)
        .addDisabledMetricsCategory(MetricsDomain.NET_SERVER)
        .addDisabledMetricsCategory(MetricsDomain.NET_CLIENT)
        .addDisabledMetricsCategory(MetricsDomain.NAMED_POOLS);
  }

  void follow(MetadataView view, DiskReserve reserve) {
    Gauge.builder(
            "millrace.topics",
            () -> view.current().topics().stream().filter(t -> !t.isInternal()).count())
        .description("Topics, without the internal ones")
        .register(registry);
    Gauge.builder(
            "millrace.partitions.under.replicated", () -> count(view, Placement::isUnderReplicated))
        .description("Partitions of the whole cluster with a replica that is not in sync")
        .register(registry);
    Gauge.builder("millrace.partitions.leaderless", () -> count(view, each -> !each.hasLeader()))
        .description("Partitions of the whole cluster that can be neither read nor written")
        .register(registry);
    Gauge.builder("millrace.disk.full", () -> reserve.isSpent() ? 1 : 0)
        .description("1 while writes are refused for want of room")
        .register(registry);
  }

  private static long count(MetadataView view, Predicate<Placement> test) {
    return view.current().topics().stream()
        .flatMap(topic -> topic.partitions().stream())
        .filter(test)
        .count();
  }

  /** Blocks. The JVM's meters are slow to load, so they wait until someone asks. */
  synchronized String scrape() {
    if (!hasJvmMeters) {
      hasJvmMeters = true;
      new JvmMemoryMetrics().bindTo(registry);
      new JvmThreadMetrics().bindTo(registry);
      new ProcessorMetrics().bindTo(registry);
      new FileDescriptorMetrics().bindTo(registry);
      new UptimeMetrics().bindTo(registry);
    }
    return registry.scrape();
  }
}
