package dev.millrace.drill;

import static dev.millrace.drill.BackgroundClient.TOPIC;
import static dev.millrace.drill.NodeProcesses.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.testing.BrokerProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.ElectionNotNeededException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One cluster's life, from a single node to a restored backup, as docs/cluster.md tells it. */
@Tag("heavy")
class OperationsIT {
  private static final String GROUP = "billing";

  @TempDir private Path root;
  private NodeProcesses nodes;
  private Operator operator;
  private final List<StoredRecord> written = new ArrayList<>();

  @AfterEach
  void endCluster() {
    nodes.close();
  }

  /** Forming a cluster takes long, so the steps share one. Each ends with all data checked. */
  @Test
  void aClusterKeepsItsDataThroughEveryOperation() throws Exception {
    nodes = new NodeProcesses(root);
    operator = new Operator(nodes);
    growFromOneNode();
    reassignAndElect();
    loseAFolder();
    restoreOneNode();
    damageASegment();
    electUncleanly();
    refuseADuplicateNodeId();
    refuseANodeOfAnotherCluster();
    addANodeAndRemoveAnother();
    backUpAndRestore(1, 2, 4);
  }

  private void growFromOneNode() throws Exception {
    nodes.start(1);
    Workload.createTopic(nodes.rest(1));
    written.addAll(operator.write(1, TOPIC, "alone", 0, 1, 2));
    try (Admin admin = nodes.admin()) {
      var offsets = Map.of(new TopicPartition(TOPIC, 0), new OffsetAndMetadata(1));
      admin.alterConsumerGroupOffsets(GROUP, offsets).all().get();
    }
    JsonNode clusterId = nodes.rest(1).get("/v1/cluster").get("clusterId");
    assertThat(nodes.get(1).stop()).isZero();

    nodes.form(1, 2, 3);

    assertThat(nodes.rest(3).get("/v1/cluster").get("clusterId")).isEqualTo(clusterId);
    checkData(3);
    eventually(
        "the topic has three replicas, and three leaders",
        () -> {
          assertThat(nodes.logs(3, TOPIC)).allMatch(log -> log.get("inSync").size() == 3);
          assertThat(nodes.logs(3, TOPIC).findValuesAsText("leader")).doesNotHaveDuplicates();
          assertThat(nodes.rest(1).fetch("/health/restartable").statusCode()).isEqualTo(200);
        });
    checkData(3);
  }

  private void reassignAndElect() throws Exception {
    operator.reassign(TOPIC, List.of(List.of(1, 2, 3), List.of(2, 3, 1), List.of(3, 1, 2)));

    // The controller does the same by itself, and may be first.
    Optional<Throwable> error = operator.elect(ElectionType.PREFERRED, TOPIC, 2);

    error.ifPresent(why -> assertThat(why).isInstanceOf(ElectionNotNeededException.class));
    assertThat(nodes.logs(nodes.controller(1), TOPIC).at("/2/leader").asInt()).isEqualTo(3);
    try (Admin admin = nodes.admin()) {
      var throttle = new ConfigEntry("leader.replication.throttled.rate", null);
      var node = new ConfigResource(ConfigResource.Type.BROKER, "2");
      admin
          .incrementalAlterConfigs(
              Map.of(node, List.of(new AlterConfigOp(throttle, AlterConfigOp.OpType.DELETE))))
          .all()
          .get();
      assertThatThrownBy(() -> admin.unregisterBroker(3).all().get())
          .hasCauseInstanceOf(InvalidReplicationFactorException.class);
    }
    checkData(2);
  }

  private void loseAFolder() throws IOException {
    nodes.get(3).kill();
    Files.move(nodes.folder(3), root.resolve("lost"));
    written.addAll(operator.write(1, TOPIC, "meanwhile", 0, 1, 2));

    bringBack(3);
  }

  private void restoreOneNode() throws IOException {
    assertThat(nodes.get(3).stop()).isZero();
    Operator.copy(nodes.folder(3), root.resolve("old"));
    bringBack(3);
    nodes.get(3).kill();
    Files.move(nodes.folder(3), root.resolve("current"));
    Files.move(root.resolve("old"), nodes.folder(3));

    bringBack(3);

    assertThat(nodes.get(3).output()).contains("data-dir is older than node");
  }

  private void damageASegment() throws IOException {
    assertThat(nodes.get(3).stop()).isZero();
    Path segment = operator.segments(3, TOPIC, 2).get(0);
    String bytes = Files.readString(segment, ISO_8859_1);
    assertThat(bytes).contains("meanwhile");
    Files.writeString(segment, bytes.replace("meanwhile", "meanwhale"), ISO_8859_1);

    bringBack(3);

    nodes.awaitHealthy(1, 2, 3);
    nodes.awaitPreferredLeaders(3, TOPIC);
    checkData(3);
    assertThat(nodes.get(3).output()).contains(segment.getFileName().toString());
  }

  /** Node 2 alone has a record when it dies, so node 3 may not lead unless an operator says so. */
  private void electUncleanly() throws Exception {
    try (Admin admin = nodes.admin()) {
      admin.createTopics(List.of(new NewTopic("pair", Map.of(0, List.of(2, 3))))).all().get();
    }
    List<StoredRecord> onBoth = operator.write(1, "pair", "on both", 0);
    nodes.get(3).stop();
    operator.write(1, "pair", "on one", 0);
    nodes.get(2).kill();
    nodes.start(3);
    eventually(
        "the partition waits",
        () -> assertThat(nodes.logs(1, "pair").at("/0/leader").isNull()).isTrue());
    assertThat(nodes.rest(1).gauge("millrace_partitions_leaderless")).isPositive();
    assertThat(nodes.rest(1).fetch("/v1/topics/pair/records").body()).contains("unavailable");

    assertThat(operator.elect(ElectionType.UNCLEAN, "pair", 0)).isEmpty();

    bringBack(2);
    nodes.awaitPreferredLeaders(2, "pair");
    assertThat(StoredRecord.readAll(nodes, "pair")).isEqualTo(onBoth);
  }

  private void refuseADuplicateNodeId() throws IOException {
    try (var others = new NodeProcesses(Files.createDirectory(root.resolve("twin")))) {
      BrokerProcess twin =
          others.get(3).set("cluster.members", nodes.members(1, 2) + "," + others.members(3));

      assertThat(twin.launch().awaitExit()).isEqualTo(1);

      assertThat(twin.output()).contains("node 3 is already running at " + nodes.clusterAddress(3));
    }
  }

  private void refuseANodeOfAnotherCluster() throws IOException {
    try (var others = new NodeProcesses(Files.createDirectory(root.resolve("stranger")))) {
      BrokerProcess stranger = others.form(5).get(5);
      stranger.stop();
      stranger.set("cluster.members", nodes.members(1, 2, 3) + "," + others.members(5));

      assertThat(stranger.launch().awaitExit()).isEqualTo(1);

      assertThat(stranger.output()).contains("the data-dir of node 5 belongs to another cluster");
    }
    nodes.awaitHealthy(1, 2, 3);
  }

  private void addANodeAndRemoveAnother() throws Exception {
    nodes.get(4).set("cluster.members", nodes.members(1, 2, 3, 4));
    nodes.start(4);
    nodes.awaitHealthy(1, 2, 3, 4);
    checkData(4);

    try (Admin admin = nodes.admin()) {
      admin.unregisterBroker(3).all().get();
    }

    nodes.awaitHealthy(1, 2, 4);
    assertThat(nodes.get(3).awaitExit()).isZero();
    assertThat(nodes.get(3).output()).contains("was removed from the cluster");
    assertThat(nodes.logs(4, TOPIC))
        .allSatisfy(
            log ->
                assertThat(Operator.numbers(log.get("inSync"))).containsExactlyInAnyOrder(1, 2, 4));
    checkData(4);
  }

  private void backUpAndRestore(int... members) throws IOException {
    for (int node : members) {
      assertThat(nodes.get(node).stop()).isZero();
    }
    for (int node : members) {
      Operator.copy(nodes.folder(node), root.resolve("backup-" + node));
    }
    nodes.form(members);
    operator.write(1, TOPIC, "after the backup", 0, 1, 2);

    for (int node : members) {
      nodes.get(node).kill();
    }
    for (int node : members) {
      Files.move(nodes.folder(node), root.resolve("replaced-" + node));
      Operator.copy(root.resolve("backup-" + node), nodes.folder(node));
    }
    nodes.form(members);

    checkData(2);
  }

  /** It leads again before the check, so that its own copy is what is read. */
  private void bringBack(int node) {
    nodes.start(node);
    nodes.awaitHealthy(1, 2, 3);
    nodes.awaitPreferredLeaders(node, TOPIC);
    checkData(node);
  }

  private void checkData(int asked) {
    written.addAll(operator.write(asked, TOPIC, "check " + written.size(), 0, 1, 2));
    assertThat(StoredRecord.readAll(nodes, TOPIC)).containsExactlyInAnyOrderElementsOf(written);
    assertThat(nodes.rest(asked).get("/v1/topics/" + TOPIC + "/records").get("records"))
        .hasSameSizeAs(written);
    assertThat(Workload.committed(nodes.rest(asked), GROUP)).isEqualTo(Map.of(0, 1L));
  }
}
