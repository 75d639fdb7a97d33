package dev.millrace.cli.records;

import dev.millrace.cli.common.Failure;
import dev.millrace.cli.common.Interruption;
import dev.millrace.cli.common.Output;
import dev.millrace.cli.common.Progress;
import dev.millrace.cli.common.ServerOptions;
import dev.millrace.cli.common.Terminal;
import dev.millrace.cli.common.Text;
import dev.millrace.cli.input.BadInput;
import dev.millrace.cli.input.RecordSource;
import dev.millrace.cli.input.RecordSource.Entry;
import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.Failures;
import dev.millrace.json.RecordJson;
import dev.millrace.metadata.TopicNames;
import dev.millrace.record.Codec;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = "Write records from a file or standard input to a topic.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  echo hello | millrace produce greetings",
      "  millrace produce quakes quakes.jsonl --key-field net",
      "  millrace produce prices prices.csv --types price=number --dry-run",
      "  millrace consume quakes --json | millrace produce copy --format records"
    })
public final class ProduceCommand implements Callable<Integer> {
  private static final Duration TIME_TO_FINISH = Duration.ofSeconds(3);

  @Parameters(index = "0", paramLabel = "TOPIC", description = "It is created if it is missing.")
  private String topic = "";

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "FILE",
      description = "Default: standard input.")
  private String file = Input.STANDARD;

  @Mixin private InputOptions inputOptions = new InputOptions();

  @Option(
      names = "--skip",
      paramLabel = "N",
      description = "Leave out the first N records, such as those that an earlier run stored.")
  private long skip;

  @Option(
      names = "--partitions",
      paramLabel = "N",
      description = "How many partitions the topic gets, if it is new.")
  private @Nullable Integer partitions;

  @Option(
      names = "--compression",
      paramLabel = "CODEC",
      description = "none (the default), gzip, snappy, lz4 or zstd.")
  private Codec compression = Codec.NONE;

  @Option(names = "--dry-run", description = "Print the records as JSON, and send nothing.")
  private boolean dryRun;

  @Mixin private Output output = new Output();
  @Mixin private ServerOptions server = new ServerOptions();

  @Override
  public Integer call() throws IOException {
    RecordSource.Options options = inputOptions.resolve(file);
    if (skip < 0 || (partitions != null && partitions < 1)) {
      throw Failure.wrongCall("--skip must be 0 or more, and --partitions 1 or more");
    }
    TopicNames.check(topic);
    try (Input input = Input.open(file, output.terminal())) {
      if (dryRun) {
        print(input, options);
      } else {
        send(input, options);
      }
    }
    return ExitCode.OK;
  }

  private void print(Input input, RecordSource.Options options) throws IOException {
    Terminal terminal = output.terminal();
    try {
      RecordSource source = open(input, options, terminal::note);
      for (Entry entry = source.next(); entry != null; entry = source.next()) {
        terminal.writeLine(RecordJson.write(entry.draft()));
        terminal.flush();
      }
    } catch (BadInput wrong) {
      throw new Failure(input.name() + " " + wrong.getMessage(), wrong);
    }
  }

  private void send(Input input, RecordSource.Options options) {
    Terminal terminal = output.terminal();
    var receipts = new Receipts(skip);
    var sender = new Sender(new Target(server, topic, partitions), compression, receipts);
    var progress = new Progress(terminal, "Sending", input.size());
    if (file.equals(Input.STANDARD) && terminal.inIsScreen()) {
      terminal.note("Type one record a line, and end with Ctrl-D.");
      progress.close();
    }
    String problem = null;
    var interruption = new Interruption(() -> interrupted(sender, progress, receipts));
    try (interruption;
        progress;
        sender) {
      RecordSource source = open(input, options, progress::note);
      Entry entry = source.next();
      while (entry != null && sender.send(entry)) {
        progress.update(input.position(), () -> Text.count(receipts.stored(), "record"));
        entry = source.next();
      }
    } catch (BadInput wrong) {
      problem = input.name() + " " + wrong.getMessage();
    } catch (IOException unreadable) {
      problem = "Cannot read " + input.name() + ": " + unreadable.getMessage();
    } catch (KafkaException | MillraceException failure) {
      problem = Failures.translate(failure).getMessage();
    }
    if (!interruption.came()) {
      String refusal = receipts.firstRefusal();
      report(refusal != null ? input.name() + " " + refusal : problem, receipts);
    }
  }

  private RecordSource open(Input input, RecordSource.Options options, Consumer<String> notes)
      throws IOException {
    RecordSource source =
        RecordSource.open(input, options, notice -> notes.accept(input.name() + ": " + notice));
    long skipped = 0;
    while (skipped < skip && source.skip()) {
      skipped++;
    }
    return source;
  }

  private void interrupted(Sender sender, Progress progress, Receipts receipts) {
    sender.stop(TIME_TO_FINISH);
    progress.close();
    output.terminal().note("millrace: Interrupted. " + receipts.describe(topic));
  }

  private void report(@Nullable String problem, Receipts receipts) {
    Map<String, Object> result = new LinkedHashMap<>();
    result.put("topic", topic);
    result.put("records", receipts.stored());
    result.put("offsets", receipts.nextOffsets());
    if (problem == null) {
      output.done(
          result, "Stored " + Text.count(receipts.stored(), "record") + " in " + topic + ".");
      return;
    }
    if (output.isJson()) {
      result.put("error", problem);
      output.json(result);
    }
    throw new Failure(problem.replaceFirst("\\.$", "") + ". " + receipts.describe(topic));
  }
}
