package dev.millrace.cli.consume;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.OutputOptions;
import dev.millrace.cli.common.ServerOptions;
import dev.millrace.client.internal.view.Connector;
import dev.millrace.client.internal.view.KeyLookup;
import dev.millrace.metadata.TopicNames;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = "Print the value of a key's newest record. Exits with 1 if it has none.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace get quakes us",
      "  millrace get orders o-1042 --json",
      "  millrace get readings AAAAKg== --base64"
    })
public final class GetCommand implements Callable<Integer> {
  @Parameters(index = "0", paramLabel = "TOPIC", description = "The topic to look in.")
  private String topic = "";

  @Parameters(
      index = "1",
      paramLabel = "KEY",
      description = "The key, as text. Put -- before one that starts with -.")
  private String key = "";

  @Option(names = "--base64", description = "KEY is in base64, for one that is not text.")
  private boolean isBase64;

  @Option(names = "--raw", description = RecordPrinter.RAW_HELP)
  private boolean raw;

  @Mixin private OutputOptions output = new OutputOptions();
  @Mixin private ServerOptions server = new ServerOptions();

  private boolean hasNotedWait;

  @Override
  public Integer call() {
    TopicNames.check(topic);
    byte[] bytes = keyBytes();
    try (var lookup = new KeyLookup(new Connector(server.options()));
        var printer =
            new RecordPrinter(
                output, server, null, new RecordPrinter.Options(topic, raw, false, 1))) {
      printer.printAll(
          lookup
              .get(topic, bytes, System.nanoTime(), this::keepWaiting)
              .map(found -> List.of(FetchedRecord.of(found)))
              .orElseThrow(
                  () -> new CommandException("The key '" + key + "' has no record in " + topic)));
    }
    return ExitCode.OK;
  }

  private byte[] keyBytes() {
    try {
      return isBase64 ? Base64.getDecoder().decode(key) : key.getBytes(UTF_8);
    } catch (IllegalArgumentException e) {
      throw CommandException.usage("With --base64 the key must be base64, not '" + key + "'");
    }
  }

  private boolean keepWaiting() {
    if (!hasNotedWait) {
      output.terminal().note("Waiting for the broker to read the keys of " + topic + "...");
    }
    hasNotedWait = true;
    return true;
  }
}
