package dev.millrace.cli.produce;

import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.OutputOptions;
import dev.millrace.cli.common.ProgressBar;
import dev.millrace.cli.common.ServerOptions;
import dev.millrace.cli.common.ShutdownHook;
import dev.millrace.cli.common.Terminal;
import dev.millrace.cli.common.TextFormat;
import dev.millrace.cli.input.InvalidInputException;
import dev.millrace.cli.input.RecordSource;
import dev.millrace.cli.input.RecordSource.InputRecord;
import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.common.ClientErrors;
import dev.millrace.json.RecordJson;
import dev.millrace.metadata.TopicNames;
import dev.millrace.record.CompressionCodec;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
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
      "  millrace produce orders orders.csv --schema orders-value --key-field id",
      "  millrace consume quakes --json | millrace produce copy --format records"
    })
public final class ProduceCommand implements Callable<Integer> {
  private static final Duration FLUSH_TIMEOUT = Duration.ofSeconds(3);

  @Parameters(index = "0", paramLabel = "TOPIC", description = "It is created if it is missing.")
  private String topic = "";

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "FILE",
      description = "Default: standard input.")
  private String file = InputFile.STDIN;

  @Mixin private InputOptions inputOptions = new InputOptions();
  @Mixin private SchemaOptions schemas = new SchemaOptions();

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
  private CompressionCodec compression = CompressionCodec.NONE;

  @Option(names = "--dry-run", description = "Print the records as JSON, and send nothing.")
  private boolean dryRun;

  @Mixin private OutputOptions output = new OutputOptions();
  @Mixin private ServerOptions server = new ServerOptions();

  @Override
  public Integer call() throws IOException {
    RecordSource.Options options = inputOptions.resolve(file, schemas);
    if (skip < 0 || (partitions != null && partitions < 1)) {
      throw CommandException.usage("--skip must be 0 or more, and --partitions 1 or more");
    }
    TopicNames.check(topic);
    try (InputFile input = InputFile.open(file, output.terminal())) {
      if (dryRun) {
        print(input, options);
      } else {
        send(input, options);
      }
    }
    return ExitCode.OK;
  }

  private void print(InputFile input, RecordSource.Options options) {
    Terminal terminal = output.terminal();
    try {
      readAll(
          input,
          options,
          terminal::note,
          next -> {
            terminal.writeLine(RecordJson.write(next.record()));
            terminal.flush();
            return true;
          });
    } catch (InvalidInputException invalid) {
      throw new CommandException(input.name() + " " + invalid.getMessage(), invalid);
    } catch (IOException unreadable) {
      throw new CommandException(cannotRead(input, unreadable), unreadable);
    }
  }

  private void send(InputFile input, RecordSource.Options options) {
    Terminal terminal = output.terminal();
    var results = new SendResults(skip);
    var sender = new RecordSender(new TargetTopic(server, topic, partitions), compression, results);
    var progress = new ProgressBar(terminal, "Sending", input.size());
    if (file.equals(InputFile.STDIN) && terminal.inIsTty()) {
      terminal.note("Type one record a line, and end with Ctrl-D.");
      progress.close();
    }
    String problem = null;
    var hook = new ShutdownHook(() -> interrupted(sender, progress, results));
    try (hook;
        progress;
        sender) {
      Supplier<String> detail = () -> TextFormat.count(results.stored(), "record");
      readAll(
          input,
          options,
          progress::note,
          next -> {
            boolean goesOn = sender.send(next);
            progress.update(input.position(), detail);
            return goesOn;
          });
    } catch (InvalidInputException invalid) {
      problem = input.name() + " " + invalid.getMessage();
    } catch (IOException unreadable) {
      problem = cannotRead(input, unreadable);
    } catch (KafkaException | MillraceException failure) {
      problem = ClientErrors.translate(failure).getMessage();
    }
    if (!hook.triggered()) {
      String error = results.firstError();
      report(error != null ? input.name() + " " + error : problem, results);
    }
  }

  /** Gives {@code sink} each record as it is to be stored, until it returns false. */
  private void readAll(
      InputFile input,
      RecordSource.Options options,
      Consumer<String> notes,
      Predicate<InputRecord> sink)
      throws IOException {
    boolean areRows =
        options.format() == RecordSource.Format.CSV || options.format() == RecordSource.Format.TSV;
    try (var encoder = new RemoteEncoder(server, topic, schemas, areRows, sink)) {
      input.beforeWait(encoder::flush);
      try {
        RecordSource source = open(input, options, notes);
        InputRecord next = source.next();
        while (next != null && encoder.add(next)) {
          next = source.next();
        }
      } finally {
        // The records before a fault in the input are stored too.
        encoder.flush();
      }
    }
  }

  private RecordSource open(InputFile input, RecordSource.Options options, Consumer<String> notes)
      throws IOException {
    RecordSource source =
        RecordSource.open(input, options, notice -> notes.accept(input.name() + ": " + notice));
    long skipped = 0;
    while (skipped < skip && source.skip()) {
      skipped++;
    }
    return source;
  }

  private static String cannotRead(InputFile input, IOException failure) {
    return "Cannot read " + input.name() + ": " + failure.getMessage();
  }

  private void interrupted(RecordSender sender, ProgressBar progress, SendResults results) {
    sender.stop(FLUSH_TIMEOUT);
    progress.close();
    output.terminal().note("millrace: Interrupted. " + results.describe(topic));
  }

  private void report(@Nullable String problem, SendResults results) {
    Map<String, Object> result = new LinkedHashMap<>();
    result.put("topic", topic);
    result.put("records", results.stored());
    result.put("offsets", results.nextOffsets());
    if (problem == null) {
      output.done(
          result, "Stored " + TextFormat.count(results.stored(), "record") + " in " + topic + ".");
      return;
    }
    if (output.isJson()) {
      result.put("error", problem);
      output.json(result);
    }
    throw new CommandException(problem.replaceFirst("\\.$", "") + ". " + results.describe(topic));
  }
}
