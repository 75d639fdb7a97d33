package dev.millrace.cli.demo;

import static java.util.stream.Collectors.joining;

import dev.millrace.cli.common.StopSignal;
import dev.millrace.config.Config;
import dev.millrace.node.Node;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** One node or a cluster, all in this process, so that no child process can outlive the demo. */
final class DemoNodes implements AutoCloseable {
  private static final String HOST = "127.0.0.1";
  private static final int FIRST_CLUSTER_PORT = 9700;
  private static final int CLUSTER_PORTS = 5;
  private static final Executor OWN_THREADS = task -> new Thread(task, "demo-node").start();

  private final List<CompletableFuture<Node>> nodes = new ArrayList<>();
  private final AtomicReference<@Nullable RuntimeException> firstFailure = new AtomicReference<>();

  /** Blocks until all serve. Throws a {@link CancellationException} if a signal comes first. */
  void start(Path folder, int count, int tcpPort, int httpPort) {
    var ports = new FreePorts();
    List<Map<String, String>> all = new ArrayList<>();
    List<String> members = new ArrayList<>();
    for (int number = 1; number <= count; number++) {
      Map<String, String> settings = new HashMap<>();
      settings.put("node", String.valueOf(number));
      settings.put("host", HOST);
      settings.put("data-dir", folder.resolve("node-" + number).toString());
      settings.put("tcp.port", String.valueOf(ports.take(tcpPort, 1)));
      settings.put("http.port", String.valueOf(ports.take(httpPort, 1)));
      settings.put("event-loops", "2");
      if (count > 1) {
        int port = ports.take(FIRST_CLUSTER_PORT, CLUSTER_PORTS);
        settings.put("cluster.port", String.valueOf(port));
        members.add(number + "@" + HOST + ":" + port);
      }
      all.add(settings);
    }
    for (Map<String, String> settings : all) {
      if (count > 1) {
        settings.put("cluster.members", String.join(",", members));
      }
      nodes.add(CompletableFuture.supplyAsync(() -> startOne(settings), OWN_THREADS));
    }
    awaitAll(nodes);
    RuntimeException failure = firstFailure.get();
    if (failure != null) {
      throw failure;
    }
  }

  String servers() {
    return nodes.stream()
        .map(node -> node.join().tcpAddresses().get(0).toString())
        .collect(joining(","));
  }

  String httpUrl() {
    return "http://" + nodes.get(0).join().httpAddress();
  }

  @Override
  public void close() {
    awaitAll(nodes.stream().map(node -> node.thenAcceptAsync(Node::close, OWN_THREADS)).toList());
  }

  /** If one node cannot start, the others must stop waiting for it. */
  private Node startOne(Map<String, String> settings) {
    try {
      return Node.start(
          Config.of(settings), () -> StopSignal.received() || firstFailure.get() != null);
    } catch (RuntimeException e) {
      firstFailure.compareAndSet(null, e);
      throw e;
    }
  }

  private static void awaitAll(List<? extends CompletableFuture<?>> futures) {
    futures.forEach(future -> future.handle((result, failure) -> true).join());
  }
}
