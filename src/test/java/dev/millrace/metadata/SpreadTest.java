package dev.millrace.metadata;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SpreadTest {
  @Test
  void aTopicsReplicasAndLeadersSpreadEvenly() {
    for (int nodes = 3; nodes <= 7; nodes++) {
      for (int replicas = 1; replicas <= 3; replicas++) {
        for (int partitions = 1; partitions <= 30; partitions++) {
          List<Placement> placed = Rules.ofNodes(nodes).create(partitions, replicas).partitions();

          String shape = "%d x %d on %d nodes".formatted(partitions, replicas, nodes);
          assertThat(unevenness(nodes, leaders(placed))).as(shape).isLessThanOrEqualTo(1);
          assertThat(unevenness(nodes, replicas(placed))).as(shape).isLessThanOrEqualTo(1);
        }
      }
    }
  }

  @Test
  void manySmallTopicsSpreadEvenlyTogether() {
    Rules rules = Rules.ofNodes(5);
    List<Placement> all = new ArrayList<>(rules.metadata().require(Topic.GROUPS).partitions());
    for (int topic = 0; topic < 23; topic++) {
      all.addAll(rules.create(1, 3).partitions());
    }

    assertThat(unevenness(5, leaders(all))).isLessThanOrEqualTo(1);
    assertThat(unevenness(5, replicas(all))).isLessThanOrEqualTo(2);
  }

  @Test
  void aPartitionsReplicasAreOnDifferentRacks() {
    List<String> racks = List.of("a", "a", "b", "b", "c", "c");
    List<Placement> placed = Rules.onRacks(racks).create(12, 3).partitions();

    for (Placement placement : placed) {
      assertThat(placement.replicas().stream().map(node -> racks.get(node - 1)))
          .containsExactlyInAnyOrder("a", "b", "c");
    }
    assertThat(unevenness(6, replicas(placed))).isZero();
  }

  @Test
  void aLostNodesLeadsFallToSeveralOthers() {
    Rules rules = Rules.ofNodes(3);
    Topic topic = rules.create(12, 3);
    rules.lose(1);

    assertThat(leaders(rules.metadata().require(topic.id()).partitions()))
        .filteredOn(node -> node == 2)
        .hasSize(6);
  }

  @Test
  void theInternalTopicGrowsFromOneReplicaToThree() {
    Rules rules = Rules.ofNodes(1);
    assertThat(rules.metadata().require(Topic.GROUPS).replicas()).isEqualTo(1);

    rules.startEmpty(2);
    rules.startEmpty(3);
    assertThat(leaders(rules.metadata().require(Topic.GROUPS).partitions())).containsOnly(1);
    rules.catchUp();
    rules.pass(5000);

    List<Placement> grown = rules.metadata().require(Topic.GROUPS).partitions();
    assertThat(grown).allMatch(each -> each.inSync().size() == 3 && each.move() == null);
    assertThat(unevenness(3, leaders(grown))).isZero();
  }

  private static List<Integer> leaders(List<Placement> placed) {
    return placed.stream().map(Placement::leader).toList();
  }

  private static List<Integer> replicas(List<Placement> placed) {
    return placed.stream().flatMap(each -> each.replicas().stream()).toList();
  }

  /** How many more the busiest node has than the idlest. */
  private static int unevenness(int nodes, List<Integer> chosen) {
    var counts =
        IntStream.rangeClosed(1, nodes)
            .map(node -> Collections.frequency(chosen, node))
            .summaryStatistics();
    return counts.getMax() - counts.getMin();
  }
}
