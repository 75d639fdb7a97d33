package dev.millrace.cli.consume;

import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.OutputOptions;
import dev.millrace.cli.common.ServerOptions;
import dev.millrace.cli.common.ShutdownHook;
import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.view.Connector;
import dev.millrace.client.internal.view.DamageLookup;
import dev.millrace.client.internal.view.ViewPoller;
import dev.millrace.filter.Filter;
import dev.millrace.filter.InvalidExpressionException;
import dev.millrace.metadata.TopicNames;
import dev.millrace.model.BrokerException;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = "Print a topic's committed records, one value a line.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace consume quakes --last 10",
      "  millrace consume quakes --from 15m --follow",
      "  millrace consume quakes --filter 'value.mag >= 4.5' --json",
      "  millrace consume orders --from snapshot --follow --json",
      "  millrace consume quakes --group reports --count 100"
    })
public final class ConsumeCommand implements Callable<Integer> {
  private static final Duration COMMIT_TIMEOUT = Duration.ofSeconds(5);

  @Parameters(paramLabel = "TOPIC", description = "The topic to read.")
  private String topic = "";

  @Option(
      names = "--from",
      paramLabel = "START",
      description =
          "earliest (the default), latest, an ISO 8601 time, an age such as 15m, or snapshot: each key's newest record.")
  private @Nullable String from;

  @Option(
      names = "--last",
      paramLabel = "N",
      description = "Start at the last N records of each partition, before filtering.")
  private @Nullable Long last;

  @Option(
      names = "--group",
      paramLabel = "NAME",
      description =
          "Read as a member of this group: go on where it is, and commit what is printed.")
  private @Nullable String group;

  @Option(
      names = "--filter",
      paramLabel = "CEL",
      description = "A condition on key, value, headers, deleted, timestamp, partition and offset.")
  private @Nullable String filter;

  @Option(names = "--count", paramLabel = "N", description = "Stop after printing N records.")
  private long count = Long.MAX_VALUE;

  @Option(
      names = {"-f", "--follow"},
      description = "Wait for new records, and do not stop at the end.")
  private boolean follow;

  @Option(names = "--raw", description = RecordPrinter.RAW_HELP)
  private boolean raw;

  @Mixin private OutputOptions output = new OutputOptions();
  @Mixin private ServerOptions server = new ServerOptions();

  @Override
  public Integer call() {
    if (from != null && last != null) {
      throw CommandException.usage("Give --from or --last, not both");
    }
    if (count < 0 || (last != null && last < 0)) {
      throw CommandException.usage("--count and --last must be 0 or more");
    }
    if (group != null && group.isBlank()) {
      throw CommandException.usage("--group needs a name");
    }
    TopicNames.checkSource(topic);
    if ("snapshot".equals(from)) {
      printSnapshot();
      return ExitCode.OK;
    }
    ConsumeStart start =
        last != null
            ? new LastRecordsFinder(last)
            : ConsumeStart.parse(from == null ? "earliest" : from);
    var printer = printer(compileFilter());
    try (var hook = new ShutdownHook(COMMIT_TIMEOUT);
        printer;
        var loop = new ConsumeLoop(server, topic, group, follow, printer)) {
      loop.run(start, hook::triggered);
    } catch (KafkaException failure) {
      throw DamageLookup.explain(failure, new Connector(server.options()));
    }
    return ExitCode.OK;
  }

  private void printSnapshot() {
    if (group != null) {
      throw CommandException.usage("Give --from snapshot or --group, not both");
    }
    var reader = new ViewPoller(new Connector(server.options()), topic, filter, follow);
    var hook = new ShutdownHook(COMMIT_TIMEOUT, reader::cancel);
    try (hook;
        reader;
        var printer = printer(null)) {
      new SnapshotLoop(reader, follow, printer).run();
    } catch (MillraceException e) {
      if (e.code() == MillraceException.Code.BAD_REQUEST && filter != null) {
        throw CommandException.usage("--filter: " + e.getMessage());
      } else if (!hook.triggered()) {
        throw e;
      }
    }
  }

  private RecordPrinter printer(@Nullable Filter compiled) {
    return new RecordPrinter(
        output, server, compiled, new RecordPrinter.Options(topic, raw, follow, count));
  }

  private @Nullable Filter compileFilter() {
    try {
      return filter == null ? null : Filter.compile(filter);
    } catch (InvalidExpressionException | BrokerException invalid) {
      throw CommandException.usage("--filter: " + invalid.getMessage());
    }
  }
}
