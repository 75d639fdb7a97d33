package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.millrace.cli.common.Terminal;
import dev.millrace.config.Config;
import dev.millrace.node.Node;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Runs the common commands once, against a node of its own on loopback. The launcher has the JVM
 * archive the classes that this loads, and later commands map them instead of loading them.
 */
public final class StartupTraining {
  private static final String INPUT = "{\"id\":\"a\",\"n\":1.5}\n";

  private static final List<String> COMMANDS =
      List.of(
          "produce t",
          "produce t --key-field id",
          "produce t --format csv --columns a,b --quoting none",
          "consume t",
          "consume t --json --last 2 --filter value.n>=1&&key=='a'",
          "consume t --group g",
          "topic list",
          "topic describe t",
          "group describe g");

  private StartupTraining() {}

  public static void main(String[] args) throws IOException {
    Preloader.skipUnusedFeatures();
    Path folder = Files.createTempDirectory("millrace-");
    Map<String, String> settings =
        Map.of("host", "127.0.0.1", "tcp.port", "0", "http.port", "0", "data-dir", folder + "");
    try (Node node = Node.start(Config.of(settings), () -> false)) {
      for (String command : COMMANDS) {
        run(command, node.tcpAddresses().get(0).toString());
      }
    } finally {
      MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
    }
    System.exit(0);
  }

  private static void run(String command, String server) {
    var terminal =
        new Terminal(
            new ByteArrayInputStream(INPUT.getBytes(UTF_8)),
            OutputStream.nullOutputStream(),
            System.err,
            Map.of("MILLRACE_SERVER", server),
            descriptor -> false);
    if (Main.run(terminal, command.split(" ")) != 0) {
      throw new IllegalStateException(command + " failed");
    }
  }
}
