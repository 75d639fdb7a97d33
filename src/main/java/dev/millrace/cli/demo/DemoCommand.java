package dev.millrace.cli.demo;

import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.OutputOptions;
import dev.millrace.cli.common.StopSignal;
import dev.millrace.cli.common.Terminal;
import dev.millrace.cli.common.TextFormat;
import dev.millrace.client.ClientOptions;
import dev.millrace.disk.TemporaryFolder;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Runs temporary nodes with sample traffic, and deletes their data at the end. */
@Command(
    name = DemoCommand.NAME,
    description = "Runs a throw-away broker with earthquakes flowing through it, until Ctrl-C.",
    footerHeading = "%nExamples:%n",
    footer = {"  millrace demo", "  millrace demo --nodes 3"})
public final class DemoCommand implements Callable<Integer> {
  public static final String NAME = "demo";
  private static final int MAX_NODES = 5;

  @Option(
      names = "--nodes",
      paramLabel = "N",
      description = "How many nodes to run, up to 5. Default: 1.")
  private int count = 1;

  @Option(
      names = "--port",
      paramLabel = "PORT",
      description = "The TCP port to take if it is free. Default: 9092.")
  private int tcpPort = 9092;

  @Option(
      names = "--http-port",
      paramLabel = "PORT",
      description = "The HTTP port to take if it is free. Default: 8080.")
  private int httpPort = 8080;

  @Mixin private OutputOptions output = new OutputOptions();

  @Override
  public Integer call() throws InterruptedException, IOException {
    if (count < 1 || count > MAX_NODES) {
      throw CommandException.usage("--nodes must be from 1 to " + MAX_NODES + ", not " + count);
    }
    if (Math.min(tcpPort, httpPort) < 1 || Math.max(tcpPort, httpPort) > 0xffff) {
      throw CommandException.usage("A port must be from 1 to 65535");
    }
    if (count > 1) {
      output.terminal().note("Forming a cluster of " + count + " nodes...");
    }
    try (var folder = new TemporaryFolder("millrace-demo-");
        var nodes = new DemoNodes();
        var traffic = new DemoTraffic(output.terminal())) {
      nodes.start(folder.path(), count, tcpPort, httpPort);
      traffic.start(nodes.servers());
      if (!StopSignal.received()) {
        announce(nodes, folder.path());
      }
      StopSignal.await();
      output.terminal().note("Stopping...");
    } catch (CancellationException stoppedWhileForming) {
      // Stopped while the cluster was forming. The resources above are already closed.
    }
    output.terminal().note("The demo has stopped, and its data is deleted.");
    return 0;
  }

  private void announce(DemoNodes nodes, Path folder) {
    String console = nodes.httpUrl() + "/";
    String map = console + "quakes.html";
    String view = console + "networks.html";
    Terminal terminal = output.terminal();
    if (output.isJson()) {
      output.json(
          new JsonObject()
              .put("console", console)
              .put("example", map)
              .put("view", view)
              .put("servers", nodes.servers())
              .put("dataDir", folder.toString()));
    } else {
      String first = nodes.servers().replaceFirst(",.*", "");
      String server = first.equals(ClientOptions.DEFAULT_SERVERS) ? "" : " --server " + first;
      terminal.println(
          """
          Millrace is replaying a week of earthquakes (U.S. Geological Survey) on %s.

            Console        %s
            Live map       %s
            Live view      %s
            Kafka clients  %s

          In another terminal, try:

            ./millrace consume %s --follow --filter 'value.mag >= 4.5'%s
            ./millrace get %s us%s
            ./millrace group describe %s%s

          Ctrl-C stops it and deletes its data."""
              .formatted(
                  TextFormat.count(count, "node"),
                  console,
                  map,
                  view,
                  nodes.servers(),
                  DemoTraffic.TOPIC,
                  server,
                  DemoTraffic.TOPIC,
                  server,
                  DemoTraffic.GROUP,
                  server));
    }
    terminal.flush();
  }
}
