package dev.millrace.drill;

import static dev.millrace.drill.NodeProcesses.eventually;
import static dev.millrace.testing.TestBroker.get;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.yaml.snakeyaml.Yaml;

/**
 * Stands in for a container engine. It runs the Dockerfile's command with the Compose file's
 * settings, each node on a network of its own and under its service's name.
 */
final class ComposeDrill {
  static final String DONE = "The nodes serve as one cluster";

  private static final List<Integer> NODES = List.of(1, 2, 3);
  private static final ObjectMapper JSON = new ObjectMapper();

  /** Compose takes a variable that has no value from the shell. */
  private static final Map<String, String> SHELL =
      Map.of("MILLRACE_CLUSTER_SECRET", "c47e90a15b3d4f28a6e1b07d92f5c384");

  private final Path folder;
  private final DockerImage image = new DockerImage();
  private final JsonNode services =
      JSON.valueToTree(new Yaml().load(Files.readString(Path.of("conf/docker/compose.yaml"))))
          .get("services");
  private final Map<Integer, List<String>> entries = new HashMap<>();

  private ComposeDrill(Path folder) throws IOException {
    this.folder = folder;
  }

  public static void main(String[] arguments) throws Exception {
    new ComposeDrill(Path.of(arguments[0])).run(new NamespaceNetwork(arguments[1]));
    System.out.println(DONE);
  }

  private void run(NamespaceNetwork network) throws Exception {
    List<String> hosts = new ArrayList<>(List.of("127.0.0.1 localhost"));
    for (int node : NODES) {
      entries.put(node, network.attach(node));
      hosts.add(NamespaceNetwork.addressOf(node) + " node-" + node);
    }
    // Seen only by this process and its children, which have their own mounts.
    Path hostsFile = Files.write(folder.resolve("hosts"), hosts);
    NamespaceNetwork.run(List.of(), "mount --bind " + hostsFile + " /etc/hosts");

    assertThat(isHealthy(1)).isFalse();
    for (int node : NODES) {
      start(node);
    }
    for (int node : NODES) {
      eventually("node " + node + " is healthy", () -> assertThat(isHealthy(node)).isTrue());
    }
    checkAddresses();
    rest(1).post("/v1/topics/greetings/records", "{'records':[{'text':'hello'}]}");
    assertThat(rest(2).get("/v1/topics/greetings/records").at("/records/0/text").asText())
        .isEqualTo("hello");
    assertThat(rest(3).get("/v1/topics/greetings").at("/logs/0/replicas")).hasSize(3);
  }

  private void checkAddresses() {
    for (int node : NODES) {
      // The host's clients must be sent to the port that is published for this node.
      String published = services.at("/node-" + node + "/ports/0").asText();
      try (var admin = Admin.create(Map.of("bootstrap.servers", "node-" + node + ":19092"))) {
        eventually(
            "neighbours are told the services' names",
            () ->
                assertThat(get(admin.describeCluster().nodes()))
                    .map(each -> each.host() + ":" + each.port())
                    .containsExactlyInAnyOrder("node-1:19092", "node-2:19092", "node-3:19092"));
      }
      assertThat(rest(1).get("/v1/cluster").at("/nodes/" + (node - 1) + "/listeners"))
          .map(address -> address.asText().replace("localhost", "127.0.0.1") + ":9092")
          .contains(published);
    }
  }

  private void start(int node) throws IOException {
    List<String> command = image.entrypoint();
    command.addAll(image.words("CMD"));
    // What a JVM learns from its container's limit.
    command.add(1, "-XX:MaxRAM=" + services.at("/node-" + node + "/mem_limit").asText());
    inside(node, command).inheritIO().start();
  }

  private boolean isHealthy(int node) throws IOException, InterruptedException {
    return inside(node, image.words("  CMD")).start().waitFor() == 0;
  }

  private ProcessBuilder inside(int node, List<String> command) {
    command.addAll(0, entries.get(node));
    var builder = new ProcessBuilder(command);
    Map<String, String> variables = builder.environment();
    variables.putAll(image.variables());
    services
        .at("/node-" + node + "/environment")
        .properties()
        .forEach(
            each -> variables.put(each.getKey(), each.getValue().asText(SHELL.get(each.getKey()))));
    assertThat(services.at("/node-" + node + "/volumes/0").asText())
        .endsWith(":" + variables.put("MILLRACE_DATA_DIR", folder + "/node-" + node));
    return builder;
  }

  private static RestClient rest(int node) {
    return new RestClient("node-" + node + ":8080");
  }
}
