package dev.millrace.cli.bench;

import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.OutputOptions;
import dev.millrace.cli.common.ServerOptions;
import dev.millrace.cli.common.ShutdownHook;
import dev.millrace.cli.common.TimeParser;
import dev.millrace.record.CompressionCodec;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description = "Measure throughput and latency, on a topic of its own that it removes.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace bench",
      "  millrace bench --rate 10000 --duration 30s",
      "  millrace bench --size 1000 --partitions 6 --json"
    })
public final class BenchCommand implements Callable<Integer> {
  private static final long DEFAULT_RECORDS = 1_000_000;
  private static final Duration DEFAULT_DURATION = Duration.ofSeconds(10);
  private static final Duration CLEANUP_TIMEOUT = Duration.ofSeconds(20);
  private static final int MAX_SIZE = 1_000_000;

  @Option(
      names = "--records",
      paramLabel = "N",
      description = "Stop after N records. Default: a million, unless a duration applies.")
  private @Nullable Long records;

  @Option(
      names = "--duration",
      paramLabel = "TIME",
      description = "Stop after this long, such as 30s. Default with --rate: 10s.")
  private @Nullable String duration;

  @Option(
      names = "--rate",
      paramLabel = "N",
      description = "Records a second. Default: as fast as they are taken, so queues fill.")
  private @Nullable Long rate;

  @Option(names = "--size", paramLabel = "BYTES", description = "Of a value. Default: 100.")
  private int size = 100;

  @Option(names = "--partitions", paramLabel = "N", description = "Default: 1.")
  private int partitions = 1;

  @Option(names = "--replicas", paramLabel = "N", description = "Default: the broker's.")
  private @Nullable Short replicas;

  @Option(
      names = "--compression",
      paramLabel = "CODEC",
      description = "none (the default), gzip, snappy, lz4 or zstd.")
  private CompressionCodec compression = CompressionCodec.NONE;

  @Option(
      names = "--warm-up",
      paramLabel = "TIME",
      description = "How long to send before measuring. Default: 2s.")
  private String warmUp = "2s";

  @Mixin private OutputOptions output = new OutputOptions();
  @Mixin private ServerOptions server = new ServerOptions();

  @Override
  public Integer call() throws ExecutionException, InterruptedException {
    BenchPlan plan = plan();
    var topic = new NewTopic(plan.topic(), Optional.of(partitions), Optional.ofNullable(replicas));
    Admin admin = server.admin();
    try (var hook = new ShutdownHook(CLEANUP_TIMEOUT)) {
      admin.createTopics(List.of(topic)).all().get();
      try (var run = new BenchRunner(plan, server, output.terminal(), hook::triggered)) {
        BenchReport report = run.measure();
        if (!hook.triggered()) {
          output.result(report, report.table());
        }
      } finally {
        remove(admin, plan.topic());
      }
    } finally {
      admin.close(Duration.ZERO);
    }
    return ExitCode.OK;
  }

  private BenchPlan plan() {
    if (size < Long.BYTES || size > MAX_SIZE) {
      throw CommandException.usage("--size must be from %d to %d".formatted(Long.BYTES, MAX_SIZE));
    }
    if ((records != null && records < 1) || (rate != null && rate < 1) || partitions < 1) {
      throw CommandException.usage("--records, --rate and --partitions must be 1 or more");
    }
    Duration time =
        duration != null
            ? TimeParser.duration(duration)
            : rate != null && records == null ? DEFAULT_DURATION : null;
    if (time != null && time.isZero()) {
      throw CommandException.usage("--duration must be more than 0");
    }
    return new BenchPlan(
        "millrace-bench-" + UUID.randomUUID(),
        partitions,
        size,
        compression,
        rate,
        BenchPlan.Limit.of(Long.MAX_VALUE, TimeParser.duration(warmUp)),
        BenchPlan.Limit.of(
            records != null ? records : time == null ? DEFAULT_RECORDS : Long.MAX_VALUE, time));
  }

  private void remove(Admin admin, String topic) throws InterruptedException {
    try {
      admin.deleteTopics(List.of(topic)).all().get();
    } catch (ExecutionException failure) {
      output.terminal().note("The topic is left behind. Run: millrace topic delete " + topic);
    }
  }
}
