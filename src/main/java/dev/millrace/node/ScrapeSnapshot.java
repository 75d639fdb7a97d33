package dev.millrace.node;

import dev.millrace.broker.Broker;
import dev.millrace.broker.pipe.PipeReport;
import dev.millrace.broker.pipe.PipeRequest;
import dev.millrace.broker.report.GroupReport;
import dev.millrace.broker.report.GroupReport.PartitionLag;
import dev.millrace.bus.Loop;
import dev.millrace.group.api.GroupSummary;
import dev.millrace.metadata.ClusterHealth;
import dev.millrace.metadata.Metadata;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.ReadableRange;
import dev.millrace.partition.replica.PartitionMeters;
import dev.millrace.partition.replica.PartitionMeters.Traffic;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The series that carry a topic's, a group's, a pipe's or a node's name. They are made anew for
 * each scrape, so none outlives what it describes.
 */
record ScrapeSnapshot(
    Metadata metadata,
    ClusterHealth health,
    List<GroupReport> groups,
    List<PipeReport> pipes,
    Map<UUID, Long> topicSizes) {
  private static final int MAX_SERIES_PER_METRIC = 5000;

  /** A scrape matters most when other nodes do not respond, so it goes on without them. */
  private static final long TIMEOUT_MS = 2000;

  /** Includes only the groups that this node coordinates, and the pipes that those are for. */
  static Future<ScrapeSnapshot> take(Broker broker, Principal principal) {
    Future<List<GroupSummary>> groups = broker.groups().listLocal(principal);
    Future<Map<UUID, Long>> sizes = broker.reads().topicSizes(principal);
    Future<List<PipeReport>> pipes =
        broker.pipes().call(principal, new PipeRequest.ListCoordinated());
    return completedOrTimedOut(broker.loop(), Future.join(groups, sizes, pipes))
        .compose(
            unused -> reports(broker, principal, groups.succeeded() ? groups.result() : List.of()))
        .map(
            reports ->
                new ScrapeSnapshot(
                    broker.topics().metadata(principal),
                    broker.nodes().health(),
                    reports,
                    pipes.succeeded() ? pipes.result() : List.of(),
                    sizes.succeeded() ? sizes.result() : Map.of()));
  }

  private static Future<List<GroupReport>> reports(
      Broker broker, Principal principal, List<GroupSummary> groups) {
    Map<PartitionId, Future<ReadableRange>> logs = new HashMap<>();
    List<Future<GroupReport>> reports =
        groups.stream()
            .map(GroupSummary::groupId)
            .sorted()
            .limit(MAX_SERIES_PER_METRIC)
            .map(id -> broker.groupReporter().report(principal, id, logs))
            .toList();
    return completedOrTimedOut(broker.loop(), Future.join(reports))
        .map(unused -> reports.stream().filter(Future::succeeded).map(Future::result).toList());
  }

  private static Future<Void> completedOrTimedOut(Loop loop, Future<?> work) {
    Promise<Void> over = Promise.promise();
    long timer = loop.after(TIMEOUT_MS, over::tryComplete);
    work.onComplete(
        unused -> {
          loop.cancel(timer);
          over.tryComplete();
        });
    return over.future();
  }

  MetricSnapshots series(PartitionMeters meters) {
    return MetricSnapshots.of(
        byTopic("records_in", "Records stored", meters, Traffic::recordsIn),
        byTopic("bytes_in", "Bytes stored", meters, Traffic::bytesIn),
        byTopic("records_out", "Offsets that reads have passed", meters, Traffic::recordsOut),
        byTopic("bytes_out", "Bytes read", meters, Traffic::bytesOut),
        gauge(
            "millrace_topic_size_bytes",
            "What this node's replicas of a topic take on disk",
            metadata.topics().stream()
                .filter(topic -> topicSizes.containsKey(topic.id()))
                .map(
                    topic ->
                        point(topicSizes.getOrDefault(topic.id(), 0L), "topic", topic.name()))),
        byGroup("members", "Members, standbys included", each -> each.group().members().size()),
        byGroup(
            "standbys", "Members that hold no partition, and wait for none", GroupReport::standbys),
        gauge(
            "millrace_group_lag",
            "Offsets between a group's commits and a topic's last records",
            groups.stream().flatMap(ScrapeSnapshot::lagPoints)),
        pipeRecords(),
        gauge(
            "millrace_pipe_dead_letters_waiting",
            "A pipe's dead letters that have not been resent",
            pipes.stream()
                .flatMap(
                    pipe ->
                        Stream.ofNullable(pipe.deadLettersWaiting())
                            .map(count -> point(count, "pipe", pipe.name())))),
        gauge("millrace_replicas_behind", "A node's replicas that are not in sync", behind()));
  }

  private MetricSnapshot byTopic(
      String name, String help, PartitionMeters meters, Function<Traffic, LongAdder> count) {
    var counter = CounterSnapshot.builder().name("millrace_topic_" + name).help(help);
    metadata.topics().stream()
        .limit(MAX_SERIES_PER_METRIC)
        .map(
            topic ->
                CounterDataPointSnapshot.builder()
                    .labels(Labels.of("topic", topic.name()))
                    .value(count.apply(meters.of(topic.id())).doubleValue())
                    .build())
        .forEach(counter::dataPoint);
    return counter.build();
  }

  private MetricSnapshot pipeRecords() {
    var counter =
        CounterSnapshot.builder()
            .name("millrace_pipe_records")
            .help("Records that a pipe has dealt with");
    for (PipeReport pipe : pipes) {
      PipeReport.Counts counts = pipe.counts();
      Map.of(
              "delivered", counts.delivered(),
              "filtered", counts.filtered(),
              "dead", counts.deadLetters(),
              "lost", counts.lost())
          .forEach(
              (outcome, count) ->
                  counter.dataPoint(
                      CounterDataPointSnapshot.builder()
                          .labels(Labels.of("pipe", pipe.name(), "outcome", outcome))
                          .value(count.doubleValue())
                          .build()));
    }
    return counter.build();
  }

  private MetricSnapshot byGroup(String name, String help, ToLongFunction<GroupReport> value) {
    return gauge(
        "millrace_group_" + name,
        help,
        groups.stream()
            .map(each -> point(value.applyAsLong(each), "group", each.group().groupId())));
  }

  /**
   * A topic with a partition that did not respond is left out, because its lag would look too low.
   */
  private static Stream<GaugeDataPointSnapshot> lagPoints(GroupReport report) {
    List<GaugeDataPointSnapshot> points = new ArrayList<>();
    report.partitions().stream()
        .collect(Collectors.groupingBy(PartitionLag::topic))
        .forEach(
            (topic, lags) -> {
              Long lag = GroupReport.totalLag(lags);
              if (lag != null) {
                points.add(point(lag, "group", report.group().groupId(), "topic", topic));
              }
            });
    return points.stream();
  }

  private Stream<GaugeDataPointSnapshot> behind() {
    Map<Integer, Long> byNode = new TreeMap<>();
    metadata.registrations().forEach(registration -> byNode.put(registration.node().id(), 0L));
    metadata.forEachPartition(
        (id, partitionState) ->
            partitionState.replicas().stream()
                .filter(node -> !health.inSync(partitionState).contains(node))
                .forEach(node -> byNode.merge(node, 1L, Long::sum)));
    return byNode.entrySet().stream()
        .map(each -> point(each.getValue(), "node", each.getKey().toString()));
  }

  private static MetricSnapshot gauge(
      String name, String help, Stream<GaugeDataPointSnapshot> points) {
    var gauge = GaugeSnapshot.builder().name(name).help(help);
    points.limit(MAX_SERIES_PER_METRIC).forEach(gauge::dataPoint);
    return gauge.build();
  }

  private static GaugeDataPointSnapshot point(long value, String... labels) {
    return GaugeDataPointSnapshot.builder().labels(Labels.of(labels)).value((double) value).build();
  }
}
