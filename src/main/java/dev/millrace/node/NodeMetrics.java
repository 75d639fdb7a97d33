package dev.millrace.node;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.net.RequestLatencies;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.Principal;
import dev.millrace.partition.replica.DiskReserve;
import dev.millrace.partition.replica.PartitionMeters;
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
final class NodeMetrics {
  private static final double NANOS_PER_SECOND = 1e9;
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

  NodeMetrics() {
    registry
        .config()
        .meterFilter(addBuckets())
        // Otherwise a client could create a series for every word that it sends as a method.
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
  RequestLatencies requestTimes() {
    return new RequestLatencies(call -> nanosRecorder(requests.labelValues(call)));
  }

  LoopProbe loopProbe() {
    return new LoopProbe(nanosRecorder(loopDelays));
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
        .addDisabledMetricsCategory(MetricsDomain.HTTP_CLIENT)
        .addDisabledMetricsCategory(MetricsDomain.NAMED_POOLS);
  }

  void registerGauges(MetadataView view, DiskReserve reserve) {
    Gauge.builder("millrace.topics", () -> view.current().userTopicCount())
        .description("Topics, without the internal ones")
        .register(registry);
    Gauge.builder(
            "millrace.partitions.under.replicated",
            () -> count(view, view.health()::isUnderReplicated))
        .description("Partitions of the whole cluster with a replica that is not in sync")
        .register(registry);
    Gauge.builder(
            "millrace.partitions.leaderless",
            () -> count(view, each -> view.health().leaderOf(each) == null))
        .description("Partitions of the whole cluster that can be neither read nor written")
        .register(registry);
    Gauge.builder(
            "millrace.partitions.moving", () -> count(view, each -> each.reassignment() != null))
        .description("Partitions of the whole cluster whose replicas are being moved or added")
        .register(registry);
    Gauge.builder("millrace.disk.free.bytes", reserve::freeBytes)
        .description("Room on the disk of the data folder")
        .register(registry);
    Gauge.builder("millrace.disk.size.bytes", reserve::totalBytes)
        .description("The size of the disk of the data folder")
        .register(registry);
    Gauge.builder("millrace.disk.full", () -> reserve.isDiskFull() ? 1 : 0)
        .description("1 while writes are refused for want of room")
        .register(registry);
  }

  private static long count(MetadataView view, Predicate<PartitionState> test) {
    return view.current().topics().stream()
        .flatMap(topic -> topic.partitions().stream())
        .filter(test)
        .count();
  }

  /** Call it on the broker's loop. */
  Future<String> scrape(Broker broker, Principal principal) {
    return broker
        .nodes()
        .withMetadata(
            principal, Operation.DESCRIBE, unused -> ScrapeSnapshot.take(broker, principal))
        .compose(snapshot -> broker.loop().diskWorkers().run(() -> render(snapshot)));
  }

  /** Blocks. The JVM's meters are slow to load, so they wait until someone asks. */
  private synchronized String render(ScrapeSnapshot snapshot) {
    if (!hasJvmMeters) {
      hasJvmMeters = true;
      new JvmMemoryMetrics().bindTo(registry);
      new JvmThreadMetrics().bindTo(registry);
      new ProcessorMetrics().bindTo(registry);
      new FileDescriptorMetrics().bindTo(registry);
      new UptimeMetrics().bindTo(registry);
    }
    MultiCollector collector = () -> snapshot.series(partitions);
    registry.getPrometheusRegistry().register(collector);
    try {
      return registry.scrape();
    } finally {
      registry.getPrometheusRegistry().unregister(collector);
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

  private static LongConsumer nanosRecorder(DistributionDataPoint seconds) {
    return nanos -> seconds.observe((double) nanos / NANOS_PER_SECOND);
  }

  private static MeterFilter addBuckets() {
    double[] nanos = Arrays.stream(BUCKETS_SECONDS).map(each -> each * NANOS_PER_SECOND).toArray();
    var buckets = DistributionStatisticConfig.builder().serviceLevelObjectives(nanos).build();
    return new MeterFilter() {
      @Override
      public DistributionStatisticConfig configure(Meter.Id id, DistributionStatisticConfig given) {
        return TIMERS_WITH_BUCKETS.contains(id.getName()) ? buckets.merge(given) : given;
      }
    };
  }
}
