package dev.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ReplicaPlacerTest {
  @Test
  void aTopicsReplicasAndLeadersSpreadEvenly() {
    for (int nodes = 3; nodes <= 7; nodes++) {
      for (int replicas = 1; replicas <= 3; replicas++) {
        for (int partitions = 1; partitions <= 30; partitions++) {
          List<PartitionState> placed =
              ControllerFixture.ofNodes(nodes).create(partitions, replicas).partitions();

          String shape = "%d x %d on %d nodes".formatted(partitions, replicas, nodes);
          assertThat(unevenness(nodes, leaders(placed))).as(shape).isLessThanOrEqualTo(1);
          assertThat(unevenness(nodes, replicas(placed))).as(shape).isLessThanOrEqualTo(1);
        }
      }
    }
  }

  @Test
  void manySmallTopicsSpreadEvenlyTogether() {
    ControllerFixture controller = ControllerFixture.ofNodes(5);
    List<PartitionState> all =
        new ArrayList<>(controller.metadata().require(Topic.GROUPS).partitions());
    for (int topic = 0; topic < 23; topic++) {
      all.addAll(controller.create(1, 3).partitions());
    }

    assertThat(unevenness(5, leaders(all))).isLessThanOrEqualTo(1);
    assertThat(unevenness(5, replicas(all))).isLessThanOrEqualTo(2);
  }

  @Test
  void aPartitionsReplicasAreOnDifferentRacks() {
    List<String> racks = List.of("a", "a", "b", "b", "c", "c");
    List<PartitionState> placed = ControllerFixture.onRacks(racks).create(12, 3).partitions();

    for (PartitionState partitionState : placed) {
      assertThat(partitionState.replicas().stream().map(node -> racks.get(node - 1)))
          .containsExactlyInAnyOrder("a", "b", "c");
    }
    assertThat(unevenness(6, replicas(placed))).isZero();
  }

  @Test
  void aLostNodesPartitionsFailOverToSeveralOthers() {
    ControllerFixture controller = ControllerFixture.ofNodes(3);
    Topic topic = controller.create(12, 3);
    controller.lose(1);

    assertThat(leaders(controller.metadata().require(topic.id()).partitions()))
        .filteredOn(node -> node == 2)
        .hasSize(6);
  }

  @Test
  void theInternalTopicGrowsFromOneReplicaToThree() {
    ControllerFixture controller = ControllerFixture.ofNodes(1);
    assertThat(controller.metadata().require(Topic.GROUPS).replicas()).isEqualTo(1);

    controller.startEmpty(2);
    controller.startEmpty(3);
    assertThat(leaders(controller.metadata().require(Topic.GROUPS).partitions())).containsOnly(1);
    controller.catchUp();
    controller.advanceTime(5000);

    List<PartitionState> grown = controller.metadata().require(Topic.GROUPS).partitions();
    assertThat(grown).allMatch(each -> each.isr().size() == 3 && each.reassignment() == null);
    assertThat(unevenness(3, leaders(grown))).isZero();
  }

  static List<Integer> leaders(List<PartitionState> placed) {
    return placed.stream().map(PartitionState::leader).toList();
  }

  static List<Integer> replicas(List<PartitionState> placed) {
    return placed.stream().flatMap(each -> each.replicas().stream()).toList();
  }

  /** How many more the busiest node has than the idlest. */
  static int unevenness(int nodes, List<Integer> chosen) {
    var counts =
        IntStream.rangeClosed(1, nodes)
            .map(node -> Collections.frequency(chosen, node))
            .summaryStatistics();
    return counts.getMax() - counts.getMin();
  }
}
