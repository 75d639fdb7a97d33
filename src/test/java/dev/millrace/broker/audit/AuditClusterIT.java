package dev.millrace.broker.audit;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.metadata.Topic;
import dev.millrace.testing.BrokerProcess;
import dev.millrace.testing.Cli;
import dev.millrace.testing.PipeApi;
import dev.millrace.testing.Ports;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("heavy")
class AuditClusterIT {
  @TempDir Path folder;
  private final List<BrokerProcess> nodes = new ArrayList<>();

  @AfterEach
  void stop() {
    nodes.forEach(BrokerProcess::close);
  }

  @Test
  void everyNodesEntriesAreThereOnceAfterTheirLeaderIsKilled() {
    start();
    for (int node = 1; node <= 3; node++) {
      cli(node).run("topic", "create", "through-" + node).ok();
    }
    eventually(() -> assertThat(partition().get("inSync")).hasSize(3));
    eventually(() -> assertThat(entries(1)).contains("through-1", "through-2", "through-3"));
    assertThat(nodes.get(0).output()).contains("\"resource\":\"topic:through-1\"");
    cli(1).run("cluster", "move", "through-1", "--partition", "0", "--to", "3,2,1").ok();
    eventually(() -> assertThat(entries(1)).contains("partition.move"));

    int leader = partition().get("leader").asInt();
    int survivor = leader % 3 + 1;
    nodes.get(leader - 1).kill();
    // This needs no controller, so its entry is made while the topic has no leader.
    http(survivor).call("POST", "/v1/topics/" + Topic.AUDIT + "/records", "{'records':[{}]}");

    eventually(() -> assertThat(entries(survivor)).contains("topic.write"));
    String entries = entries(survivor);
    assertThat(entries).containsOnlyOnce("topic.write").containsOnlyOnce("topic:through-2");
    for (int node = 1; node <= 3; node++) {
      assertThat(entries).containsOnlyOnce("\"node.join\",\"resource\":\"node:" + node);
    }
  }

  private JsonNode partition() {
    return http(1).call("GET", "/v1/topics/" + Topic.AUDIT, null).json(200).at("/logs/0");
  }

  private String entries(int node) {
    return String.join("\n", http(node).values(Topic.AUDIT));
  }

  private PipeApi http(int node) {
    return new PipeApi(nodes.get(node - 1).httpPort());
  }

  private Cli cli(int node) {
    return new Cli(nodes.get(node - 1).bootstrap());
  }

  private static void eventually(Runnable assertion) {
    Awaitility.await().atMost(Duration.ofSeconds(90)).untilAsserted(assertion::run);
  }

  private void start() {
    int[] ports = {Ports.freeBlock(5), Ports.freeBlock(5), Ports.freeBlock(5)};
    String members =
        "1@127.0.0.1:%d,2@127.0.0.1:%d,3@127.0.0.1:%d".formatted(ports[0], ports[1], ports[2]);
    for (int node = 1; node <= ports.length; node++) {
      nodes.add(
          new BrokerProcess(folder.resolve("node-" + node), "-XX:TieredStopAtLevel=1")
              .set("node", String.valueOf(node))
              .set("cluster.port", String.valueOf(ports[node - 1]))
              .set("cluster.members", members)
              .launch());
    }
    nodes.forEach(BrokerProcess::awaitServing);
  }
}
