package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Map.entry;

import dev.millrace.cli.access.AclCommand;
import dev.millrace.cli.access.TokenCommand;
import dev.millrace.cli.access.UserCommand;
import dev.millrace.cli.bench.BenchCommand;
import dev.millrace.cli.cluster.ClusterCommand;
import dev.millrace.cli.common.ProcessArguments;
import dev.millrace.cli.common.StopSignal;
import dev.millrace.cli.common.Terminal;
import dev.millrace.cli.consume.ConsumeCommand;
import dev.millrace.cli.consume.GetCommand;
import dev.millrace.cli.demo.DemoCommand;
import dev.millrace.cli.group.GroupCommand;
import dev.millrace.cli.log.LogCommand;
import dev.millrace.cli.pipe.PipeCommand;
import dev.millrace.cli.produce.ProduceCommand;
import dev.millrace.cli.quota.QuotaCommand;
import dev.millrace.cli.schema.SchemaCommand;
import dev.millrace.cli.topic.TopicCommand;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ScopeType;

/** The fat jar's entry point. Exit code 0 is success, 1 a failure, and 2 a usage error. */
@Command(
    name = Main.NAME,
    description = "A durable, partitioned message log for Kafka clients and browsers.",
    synopsisSubcommandLabel = "COMMAND",
    mixinStandardHelpOptions = true,
    versionProvider = Main.Version.class,
    sortOptions = false,
    sortSynopsis = false,
    abbreviateSynopsis = true,
    usageHelpWidth = 100,
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace demo",
      "  millrace serve",
      "  echo hello | millrace produce greetings",
      "  millrace consume greetings",
      "  millrace topic --help"
    },
    scope = ScopeType.INHERIT)
public final class Main implements Terminal.Holder {
  static final String NAME = "millrace";

  /** In the order of the help. */
  private static final List<Map.Entry<String, Class<?>>> COMMANDS =
      List.of(
          // This comment keeps the formatter from joining the entries.
          entry(ServeCommand.NAME, ServeCommand.class),
          entry(DemoCommand.NAME, DemoCommand.class),
          entry("topic", TopicCommand.class),
          entry("produce", ProduceCommand.class),
          entry("consume", ConsumeCommand.class),
          entry("get", GetCommand.class),
          entry("group", GroupCommand.class),
          entry("cluster", ClusterCommand.class),
          entry("pipe", PipeCommand.class),
          entry("schema", SchemaCommand.class),
          entry("log", LogCommand.class),
          entry("user", UserCommand.class),
          entry("acl", AclCommand.class),
          entry("token", TokenCommand.class),
          entry("quota", QuotaCommand.class),
          entry("bench", BenchCommand.class));

  /** Those that use Kafka's client library. */
  private static final List<String> CLIENT_COMMANDS =
      List.of(
          "topic", "produce", "consume", "get", "group", "cluster", "pipe", "user", "acl",
          "schema");

  private final Terminal terminal;

  private Main(Terminal terminal) {
    this.terminal = terminal;
  }

  public static void main(String[] args) throws InterruptedException {
    Preloader.skipUnusedFeatures();
    if (args.length > 0 && CLIENT_COMMANDS.contains(args[0])) {
      Preloader.startForClient();
    }
    if (args.length > 0 && List.of(ServeCommand.NAME, DemoCommand.NAME).contains(args[0])) {
      // Before parsing, so that even a very early signal ends in a clean stop.
      StopSignal.listen();
      Preloader.start();
    }
    if (args.length > 0 && args[0].equals(DemoCommand.NAME)) {
      // Nodes that stop together would each warn that the others are gone.
      Logging.setLevel("error");
    }
    int exitCode = run(Terminal.ofProcess(), ProcessArguments.arguments(args));
    Preloader.join();
    System.exit(exitCode);
  }

  /** Runs one command, and returns its exit code. */
  public static int run(Terminal terminal, String... args) {
    CommandLine root = commands(terminal, args.length == 0 ? "" : args[0]);
    if (args.length > 0 && !args[0].equals(ServeCommand.NAME)) {
      Logging.silenceKafkaClients();
    }
    var help = new StringWriter();
    var errors = new ErrorReporter(terminal);
    int exitCode =
        root.setOut(new PrintWriter(help))
            .setErr(new PrintWriter(terminal.err(), true, UTF_8))
            .setParameterExceptionHandler(errors::usageError)
            .setExecutionExceptionHandler(
                (failure, command, parsed) ->
                    errors.commandFailed(failure, command.getCommandSpec().qualifiedName()))
            .execute(args);
    try {
      terminal.write(help.toString().getBytes(UTF_8));
      terminal.flush();
      return exitCode;
    } catch (RuntimeException unwritable) {
      return exitCode != 0 ? exitCode : errors.commandFailed(unwritable, NAME);
    }
  }

  /**
   * Building a command's option model is slow, so only the named command is added, if there is one.
   */
  static CommandLine commands(Terminal terminal, String name) {
    var root = new CommandLine(new Main(terminal));
    var named = COMMANDS.stream().filter(command -> command.getKey().equals(name)).toList();
    (named.isEmpty() ? COMMANDS : named)
        .forEach(command -> root.addSubcommand(command.getKey(), command.getValue()));
    if (named.isEmpty()) {
      root.addSubcommand(new CompletionCommand());
    }
    return root.setExpandAtFiles(false).setCaseInsensitiveEnumValuesAllowed(true);
  }

  @Override
  public Terminal terminal() {
    return terminal;
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"millrace " + Main.class.getPackage().getImplementationVersion()};
    }
  }
}
