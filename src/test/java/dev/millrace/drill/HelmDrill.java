package dev.millrace.drill;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.testing.Cli;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;

/** Runs the chart's three pods as processes, each on a network of its own and under its name. */
final class HelmDrill {
  static final String DONE = "The pods serve as one cluster";

  private static final List<Integer> PODS = List.of(0, 1, 2);

  private HelmDrill() {}

  public static void main(String[] arguments) throws Exception {
    Path folder = Path.of(arguments[0]);
    var network = new NamespaceNetwork(arguments[1]);
    var release = new HelmRelease();
    // Seen only by this process and its children, which have their own mounts.
    Path hosts = Files.writeString(folder.resolve("hosts"), "127.0.0.1 localhost\n");
    Path nameServers = Files.writeString(folder.resolve("resolv.conf"), "nameserver 127.0.0.1\n");
    NamespaceNetwork.run(List.of(), "mount --bind " + hosts + " /etc/hosts");
    NamespaceNetwork.run(List.of(), "mount --bind " + nameServers + " /etc/resolv.conf");

    // A pod has a name only once it is scheduled, so the first starts before the others resolve.
    for (int pod : PODS) {
      String line = NamespaceNetwork.addressOf(pod + 1) + " " + release.hostOf(pod) + "\n";
      Files.writeString(hosts, line, StandardOpenOption.APPEND);
      ProcessBuilder command =
          release.pod(pod, folder.resolve("pod-" + pod), Map.of("millrace", HelmRelease.secret()));
      command.command().addAll(0, network.attach(pod + 1));
      command.inheritIO().start();
      if (pod == 0) {
        awaitProbe(release, pod, "startupProbe", 200);
        awaitProbe(release, pod, "livenessProbe", 200);
        awaitProbe(release, pod, "readinessProbe", 503);
      }
    }
    PODS.forEach(pod -> awaitProbe(release, pod, "readinessProbe", 200));

    var stranger = new RestClient(release.hostOf(1) + ":8080");
    assertThat(stranger.fetch("/v1/topics").statusCode()).isEqualTo(401);
    var cli =
        new Cli(release.hostOf(0) + ":9092")
            .variable("MILLRACE_PASSWORD", HelmRelease.ADMIN_PASSWORD);
    cli.run("topic", "create", "orders", "--partitions", "3", "--replicas", "3", "--user", "admin")
        .ok();
    cli.input("hello\n").run("produce", "orders", "--user", "admin").ok();
    assertThat(cli.run("consume", "orders", "--user", "admin").ok().lines())
        .containsExactly("hello");
    System.out.println(DONE);
  }

  private static void awaitProbe(HelmRelease release, int pod, String probe, int status) {
    var node = new RestClient(release.hostOf(pod) + ":8080");
    String path = release.container().at("/" + probe + "/httpGet/path").asText();
    await("pod " + pod + " answers its " + probe)
        .atMost(NodeProcesses.TIMEOUT)
        .ignoreExceptions()
        .until(() -> node.fetch(path).statusCode() == status);
  }
}
