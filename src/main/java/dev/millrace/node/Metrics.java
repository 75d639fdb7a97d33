package dev.millrace.node;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.net.RequestTimes;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Placement;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.Principal;
import dev.millrace.partition.DiskReserve;
import dev.millrace.partition.PartitionMeters;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.core.instrument.distribution.DistributionStatisticConfig;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.prometheus.metrics.core.datapoints.DistributionDataPoint;
import io.prometheus.metrics.core.metrics.Histogram;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.vertx.core.Future;
import io.vertx.core.metrics.MetricsOptions;
import io.vertx.micrometer.MetricsDomain;
import io.vertx.micrometer.MicrometerMetricsOptions;
import java.util.Arrays;
import java.util.Set;
import java.util.UUID;
import java.util.function.LongConsumer;
import java.util.function.Predicate;

/** A node's meters, and their Prometheus text. */
final class Metrics {
  private static final double NANOS_A_SECOND = 1e9;
  private static final double[] BUCKETS_SECONDS = {
    0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10
  };
  private static final Set<String> TIMERS_WITH_BUCKETS =
      Set.of("millrace.flush", "vertx.http.server.response.time");
  private static final String[] METHODS = {
    "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"
  };

  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final PartitionMeters partitions;
  private final Histogram requests;
  private final Histogram loopDelays;
  private boolean hasJvmMeters;

  Metrics() {
    registry
        .config()
        .meterFilter(addBuckets())
        // A client could else make a series for every word that it sends as a method.
        .meterFilter(MeterFilter.replaceTagValues("method", unknown -> "other", METHODS));
    partitions = new PartitionMeters(registry);
    requests =
        histogram("millrace_tcp_request_seconds", "From a Kafka request to its answer", "call");
    loopDelays = histogram("millrace_event_loop_delay_seconds", "How late a loop runs a timer");
  }

  MeterRegistry registry() {
    return registry;
  }

  PartitionMeters partitions() {
    return partitions;
  }

  /** One for each event loop. */
  RequestTimes requestTimes() {
    return new RequestTimes(call -> takingNanos(requests.labelValues(call)));
  }

  LoopProbe loopProbe() {
    return new LoopProbe(takingNanos(loopDelays));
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

  /** Call it on the broker's loop. */
  Future<String> scrape(Broker broker, Principal who) {
    return broker
        .nodes()
        .with(who, Operation.DESCRIBE, unused -> Survey.take(broker, who))
        .compose(survey -> broker.loop().diskWorkers().run(() -> render(survey)));
  }

  /** Blocks. The JVM's meters are slow to load, so they wait until someone asks. */
  private synchronized String render(Survey survey) {
    if (!hasJvmMeters) {
      hasJvmMeters = true;
      new JvmMemoryMetrics().bindTo(registry);
      new JvmThreadMetrics().bindTo(registry);
      new ProcessorMetrics().bindTo(registry);
      new FileDescriptorMetrics().bindTo(registry);
      new UptimeMetrics().bindTo(registry);
    }
    MultiCollector surveyed = () -> survey.series(partitions);
    registry.getPrometheusRegistry().register(surveyed);
    try {
      return registry.scrape();
    } finally {
      registry.getPrometheusRegistry().unregister(surveyed);
    }
  }

  /** Unlike Micrometer's timer, it reads no clock and keeps no window when it takes a value. */
  private Histogram histogram(String name, String help, String... labels) {
    return Histogram.builder()
        .name(name)
        .help(help)
        .labelNames(labels)
        .classicOnly()
        .classicUpperBounds(BUCKETS_SECONDS)
        .withoutExemplars()
        .register(registry.getPrometheusRegistry());
  }

  private static LongConsumer takingNanos(DistributionDataPoint seconds) {
    return nanos -> seconds.observe((double) nanos / NANOS_A_SECOND);
  }

  private static MeterFilter addBuckets() {
    double[] nanos = Arrays.stream(BUCKETS_SECONDS).map(each -> each * NANOS_A_SECOND).toArray();
    var buckets = DistributionStatisticConfig.builder().serviceLevelObjectives(nanos).build();
    return new MeterFilter() {
      @Override
      public DistributionStatisticConfig configure(Meter.Id id, DistributionStatisticConfig given) {
        return TIMERS_WITH_BUCKETS.contains(id.getName()) ? buckets.merge(given) : given;
      }
    };
  }
}
