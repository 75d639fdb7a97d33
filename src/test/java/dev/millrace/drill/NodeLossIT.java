package dev.millrace.drill;

import static dev.millrace.drill.BackgroundClient.TOPIC;
import static dev.millrace.drill.NodeProcesses.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.metadata.Topic;
import dev.millrace.testing.Batches;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.Wire;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Kills, and later stops, the node that is the controller, a leader and the groups' coordinator.
 */
@Tag("heavy")
class NodeLossIT {
  private static final String KEYED =
      "{'records':[{'partition':0,'text':'a'},{'partition':1,'text':'b'},{'partition':2,'text':'c'}]}";

  private NodeProcesses nodes;
  private int victim;
  private int second;
  private int third;

  @BeforeEach
  void formCluster(@TempDir Path folder) {
    nodes = new NodeProcesses(folder);
    nodes.form(1, 2, 3).awaitPreferredLeaders(1, Topic.GROUPS);
    victim = nodes.controller(1);
    second = victim % 3 + 1;
    third = second % 3 + 1;
  }

  @AfterEach
  void endCluster() {
    nodes.close();
  }

  @Test
  void clientsOfBothKindsCarryOnThroughTheLossOfANode() {
    Workload.createTopic(nodes.rest(victim));
    String kafkaGroup = nodes.groupOn(victim, "kafka");
    var traffic = new Workload(nodes, kafkaGroup, "consumer");
    traffic.subscribeOn(second);
    traffic.subscribeOn(third);
    WebWriter writer = traffic.writeThrough(second);
    String webGroup = nodes.groupOn(victim, "web");
    WebReader one = WebReader.inGroup(nodes.rest(second), webGroup);
    WebReader other = WebReader.inGroup(nodes.rest(third), webGroup);
    WebReader.awaitShared(one, other);
    traffic.awaitKafkaProgress();
    int held = one.held().get(0);
    assertThat(one.commit(held, 2)).isEqualTo("committed");
    JsonNode places = writeKeyed(victim);
    JsonNode members = nodes.rest(second).get("/v1/groups/" + kafkaGroup).at("/members/0/id");
    checkAFollowerNamesTheLeader();
    awaitRestartable(victim);

    nodes.get(victim).kill();

    writer.awaitProgress();
    traffic.awaitKafkaProgress();
    assertThat(writeKeyed(third)).isEqualTo(places);
    assertThat(nodes.rest(third).get("/v1/groups/" + kafkaGroup).at("/members/0/id"))
        .isEqualTo(members);
    assertThat(nodes.rest(third).get("/v1/groups").get("groups")).hasSize(2);
    assertThat(Workload.committed(nodes.rest(third), webGroup)).containsEntry(held, 2L);
    awaitCommits(one, other, 3);
    checkTheLossIsShown();

    bringBack();
    try (WebReader newcomer = WebReader.inGroup(nodes.rest(victim), webGroup)) {
      WebReader.awaitShared(one, other, newcomer);
    }

    assertThat(nodes.get(victim).stop()).isZero();

    assertThat(nodes.rest(second).get("/v1/cluster").get("leaderless").asInt()).isZero();
    writer.awaitProgress();
    traffic.awaitKafkaProgress();
    awaitCommits(one, other, 4);
    List<StoredRecord> keyed = new ArrayList<>();
    places.forEach(
        place -> keyed.add(StoredRecord.of(place, List.of("a", "b", "c").get(keyed.size()))));
    List<StoredRecord> log = traffic.verifyAllRecords(third, keyed.toArray(StoredRecord[]::new));
    eventually(
        "the web group has read it all",
        () ->
            assertThat(log).allMatch(each -> one.seen.contains(each) || other.seen.contains(each)));
  }

  private void checkAFollowerNamesTheLeader() {
    int leader = nodes.logs(victim, TOPIC).at("/0/leader").asInt();
    var request =
        RawClient.production(new RawClient.Named(TOPIC, Uuid.ZERO_UUID), 0, Batches.of("refused"));
    try (var wire = new Wire(nodes.get(leader % 3 + 1).tcpPort())) {
      ProduceResponseData response = wire.call(ProduceResponseData.class, request, 12);
      var result = response.responses().iterator().next().partitionResponses().get(0);
      assertThat(result.errorCode()).isEqualTo(Errors.NOT_LEADER_OR_FOLLOWER.code());
      assertThat(result.currentLeader().leaderId()).isEqualTo(leader);
      assertThat(response.nodeEndpoints().find(leader).port())
          .isEqualTo(nodes.get(leader).tcpPort());
    }
  }

  private JsonNode writeKeyed(int node) {
    return nodes
        .rest(node)
        .post("/v1/topics/" + TOPIC + "/records", KEYED, "Idempotency-Key", "once")
        .get("results");
  }

  private static void awaitCommits(WebReader one, WebReader other, long offset) {
    eventually(
        "both web members commit",
        () -> {
          WebReader.awaitShared(one, other);
          for (WebReader member : List.of(one, other)) {
            assertThat(member.commit(member.held().stream().findFirst().orElse(0), offset))
                .isEqualTo("committed");
          }
        });
  }

  private void checkTheLossIsShown() {
    RestClient rest = nodes.rest(second);
    JsonNode cluster = rest.get("/v1/cluster");
    assertThat(cluster.get("controller").asInt()).isIn(second, third);
    assertThat(cluster.get("nodes"))
        .filteredOn(member -> member.get("fenced").asBoolean())
        .map(member -> member.get("clusterAddress").asText())
        .containsExactly(nodes.clusterAddress(victim));
    int partitions = cluster.get("partitions").asInt();
    assertThat(cluster.get("behind")).hasSize(partitions);
    assertThat(rest.gauge("millrace_partitions_under_replicated")).isEqualTo(partitions);
    assertThat(rest.gauge("millrace_partitions_leaderless")).isZero();
    assertThat(rest.gauge("millrace_replicas_behind{node=\"" + victim + "\"}"))
        .isEqualTo(partitions);
    assertThat(rest.gauge("millrace_replicas_behind{node=\"" + second + "\"}")).isZero();
    assertThat(rest.fetch("/health/ready").statusCode()).isEqualTo(200);
    var restartable = rest.fetch("/health/restartable");
    assertThat(restartable.statusCode()).isEqualTo(503);
    assertThat(restartable.body()).contains("would cost the majority");
  }

  private void bringBack() {
    nodes.start(victim);
    nodes.awaitHealthy(1, 2, 3);
    nodes.awaitPreferredLeaders(victim, TOPIC);
    nodes.awaitPreferredLeaders(victim, Topic.GROUPS);
    awaitRestartable(victim);
  }

  private void awaitRestartable(int node) {
    eventually(
        "node " + node + " is restartable",
        () ->
            assertThat(nodes.rest(node).fetch("/health/restartable").statusCode()).isEqualTo(200));
  }
}
