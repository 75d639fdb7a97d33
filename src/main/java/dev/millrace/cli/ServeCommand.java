package dev.millrace.cli;

import dev.millrace.cli.common.StopSignal;
import dev.millrace.cli.common.Terminal;
import dev.millrace.config.Config;
import dev.millrace.config.ConfigLoader;
import dev.millrace.config.Settings;
import dev.millrace.node.Node;
import java.nio.file.Path;
import java.security.Security;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

/** Runs a node until a signal asks it to stop. */
@Command(
    name = ServeCommand.NAME,
    description = "Runs a broker until it gets SIGTERM or Ctrl-C.",
    sortOptions = false,
    sortSynopsis = false,
    footerHeading =
        "%n--set beats variables such as MILLRACE_DATA_DIR, which beat the file.%n%nExamples:%n",
    footer = {
      "  millrace serve",
      "  millrace serve --set data-dir=/var/lib/millrace --set tcp.port=9093",
      "  millrace serve --config conf/millrace.yaml --check"
    })
final class ServeCommand implements Callable<Integer> {
  static final String NAME = "serve";

  @Spec private @Nullable CommandSpec command;

  @Option(names = "--config", paramLabel = "FILE", description = "Settings, as YAML or JSON.")
  private @Nullable Path configFile;

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      converter = KeyValueConverter.class,
      description = "One setting, such as tcp.port=9093.")
  private List<String> overrides = new ArrayList<>();

  @Option(
      names = "--check",
      description = "Check the settings and the data folder, print what was set, and exit.")
  private boolean checkOnly;

  @Override
  public Integer call() throws InterruptedException {
    Config config =
        ConfigLoader.load(
            configFile,
            System.getenv(),
            overrides,
            line -> System.err.println("millrace: " + line));
    Logging.setLevel(config.get(Settings.LOG_LEVEL));
    if (checkOnly) {
      Node.check(config);
      // Not System.out, which cannot print beyond ASCII under the C locale.
      Terminal terminal = Terminal.of(Objects.requireNonNull(command));
      config.given().forEach((key, value) -> terminal.println(key + "=" + value));
      terminal.flush();
      System.err.println("The settings are valid.");
    } else if (!StopSignal.received()) {
      serve(config);
    }
    return ExitCode.OK;
  }

  private static void serve(Config config) throws InterruptedException {
    OutOfMemoryGuard.install();
    Preloader.logDirectives();
    // Java caches DNS for 30 s by default. A node whose address has changed would be unreachable
    // that long.
    if (Security.getProperty("networkaddress.cache.ttl") == null) {
      Security.setProperty("networkaddress.cache.ttl", "1");
      Security.setProperty("networkaddress.cache.negative.ttl", "1");
    }
    try (Node node = Node.start(config, StopSignal::received)) {
      // Not through the log: scripts wait for this line, whatever log.level says.
      System.err.println(node.summary());
      MemoryTrimmer.start();

      var expelled = node.expelled();
      var unused = expelled.thenRun(StopSignal::raise);
      StopSignal.await();
      if (expelled.isDone()) {
        if (!expelled.join().isRemoval()) {
          throw expelled.join();
        }
        // No failure, or a service manager would keep starting it.
        System.err.println("This node was removed from the cluster.");
      }
    } catch (CancellationException stoppedWhileWaiting) {
      // Nothing was served, and the node has closed itself.
    }
    System.err.println("Millrace stopped.");
  }

  /** Makes a {@code --set} without a key and a value a usage error (exit code 2). */
  static final class KeyValueConverter implements ITypeConverter<String> {
    @Override
    public String convert(String argument) {
      if (argument.indexOf('=') < 1) {
        throw new TypeConversionException("expected KEY=VALUE, not '" + argument + "'");
      }
      return argument;
    }
  }
}
