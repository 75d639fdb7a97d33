package dev.millrace.drill;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A network namespace for each node, joined by a bridge in this process's own. That one must have
 * been made for the drill, so nothing here can reach or change the machine's network.
 */
final class NamespaceNetwork {
  private static final String SUBNET = "192.0.2.";
  private static final String CLIENTS = SUBNET + "100";

  /** Each keeps its namespace in being, until its input closes with this process. */
  private final Map<Integer, Process> holders = new HashMap<>();

  NamespaceNetwork(String machinesNamespace) throws IOException, InterruptedException {
    assertThat(ownNamespace()).isNotEqualTo(machinesNamespace);
    run(List.of(), "ip link set lo up");
    run(List.of(), "ip link add name switch type bridge");
    run(List.of(), "ip address add " + CLIENTS + "/24 dev switch");
    run(List.of(), "ip link set switch up");
  }

  /**
   * Runs a class in namespaces of its own, and gives what it printed. Its arguments are the folder
   * and the machine's network namespace.
   */
  static List<String> runInNamespaces(Class<?> main, Path folder)
      throws IOException, InterruptedException {
    // With its own process ids, all that the drill started ends when it does.
    List<String> command =
        new ArrayList<>(
            List.of("unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"));
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    command.addAll(List.of(folder.toString(), ownNamespace()));
    Path output = folder.resolve("output");

    Process drill =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    drill.waitFor(4, MINUTES);
    int exitCode = drill.destroyForcibly().waitFor();

    List<String> lines = Files.readAllLines(output);
    lines.forEach(System.out::println);
    String lastLines =
        String.join("\n", lines.subList(Math.max(0, lines.size() - 60), lines.size()));
    assertThat(exitCode).as(lastLines).isZero();
    return lines;
  }

  static String ownNamespace() throws IOException {
    return Files.readSymbolicLink(Path.of("/proc/self/ns/net")).toString();
  }

  static String addressOf(int node) {
    return SUBNET + node;
  }

  /** Gives the words that run a command on the node's own network. */
  List<String> attach(int node) throws IOException, InterruptedException {
    Process holder = new ProcessBuilder("unshare", "--net", "sh", "-c", "echo; exec cat").start();
    assertThat(holder.getInputStream().read()).as("the namespace is made").isEqualTo('\n');
    holders.put(node, holder);
    String port = "port" + node;
    run(List.of(), "ip link add name " + port + " type veth peer name cable netns " + holder.pid());
    run(List.of(), "ip link set " + port + " master switch up");
    run(inside(node), "ip link set lo up");
    run(inside(node), "ip address add " + addressOf(node) + "/24 dev cable");
    run(inside(node), "ip link set cable up");
    return inside(node);
  }

  /** Packets between the node and the others vanish on arrival. Clients still reach them all. */
  void isolate(int victim) throws IOException, InterruptedException {
    for (int node : holders.keySet()) {
      String from =
          node == victim
              ? "!= { " + CLIENTS + ", " + addressOf(victim) + ", 127.0.0.1 }"
              : addressOf(victim);
      run(
          inside(node),
          "nft add table ip split ; add chain ip split arriving { type filter hook input priority 0 ; } ;"
              + (" add rule ip split arriving ip saddr " + from + " drop"));
    }
  }

  void heal() throws IOException, InterruptedException {
    for (int node : holders.keySet()) {
      run(inside(node), "nft delete table ip split");
    }
  }

  private List<String> inside(int node) {
    return List.of("nsenter", "--net=/proc/" + holders.get(node).pid() + "/ns/net");
  }

  static void run(List<String> prefix, String words) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(prefix);
    command.addAll(List.of(words.split(" ", -1)));
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor())
        .as("%s (needs iproute2 and nftables): %s", words, output)
        .isZero();
  }
}
