package dev.millrace.metadata.controller;

import static dev.millrace.metadata.controller.ReplicaPlacerTest.leaders;
import static dev.millrace.metadata.controller.ReplicaPlacerTest.replicas;
import static dev.millrace.metadata.controller.ReplicaPlacerTest.unevenness;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Placement;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.controller.ControllerRequest.Balance;
import dev.millrace.metadata.controller.ControllerRequest.PlannedMove;
import dev.millrace.metadata.controller.ControllerRequest.ReassignPartition;
import dev.millrace.metadata.settings.SettingChange;
import dev.millrace.metadata.settings.TopicSettings;
import dev.millrace.metadata.store.MetadataChangeCodec;
import dev.millrace.model.PartitionId;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PlacementControlTest {
  private ControllerFixture controller;

  @Test
  void aTopicThatTookTheDefaultFollowsItFromOneNodeToThree() {
    controller = ControllerFixture.ofNodes(1);
    Topic byDefault = controller.create(6, null);
    Topic single = controller.create(6, 1);
    PartitionId placed = controller.createOn(1);

    join(2, 3);

    assertThat(partitions(byDefault)).allMatch(each -> each.isr().size() == 3);
    assertThat(partitions(byDefault))
        .map(PartitionState::leader)
        .containsExactlyInAnyOrder(1, 1, 2, 2, 3, 3);
    assertThat(replicas(partitions(single))).containsExactlyInAnyOrder(1, 1, 2, 2, 3, 3);
    assertThat(controller.partitionState(placed).replicas()).containsExactly(1);
  }

  @Test
  void aGrowingTopicStaysWritableWhateverItsMinIsr() {
    for (String minIsr : List.of("1", "2", "3")) {
      controller = ControllerFixture.ofNodes(1);
      Topic topic = controller.create(1, null, SettingChange.set("min.insync.replicas", minIsr));
      PartitionId id = topic.partition(0);
      List<Runnable> steps =
          List.of(
              () -> controller.startEmpty(2),
              () -> controller.advanceTime(5000),
              () -> controller.startEmpty(3),
              () -> controller.advanceTime(5000),
              () -> controller.propose(id, 1, 3),
              () -> controller.lose(3),
              () -> controller.restartAfterCrash(3),
              () -> controller.propose(id, 1, 2),
              () -> controller.propose(id, 1, 2, 3));
      for (Runnable step : steps) {
        step.run();
        PartitionState state = controller.partitionState(id);
        assertThat(state.isr())
            .hasSizeGreaterThanOrEqualTo(
                topic.settings().effectiveMinIsr(state.replicationFactor()));
      }
      assertThat(controller.partitionState(id).replicationFactor()).isEqualTo(3);
    }
  }

  @Test
  void aMoveThatWasCancelledIsNotStartedAgain() {
    controller = ControllerFixture.ofNodes(1);
    PartitionId id = controller.create(1, null).partition(0);
    controller.startEmpty(2);
    controller.advanceTime(5000);

    controller.decide(
        delta -> PartitionReassignments.reassign(delta, new ReassignPartition(id, null)));
    join(3);

    assertThat(controller.partitionState(id).replicas()).containsExactly(1);
  }

  @Test
  void aSingleNodesTopicOfFormat1GrowsThoughTheNewNodesRegisterAtOnce() {
    controller = ControllerFixture.ofNodes(1);
    Topic old = storeUnrecorded(List.of(1), List.of(1));

    join(2, 3);

    assertThat(partitions(old)).allMatch(each -> each.isr().size() == 3);
  }

  @Test
  void aClustersTopicsOfFormat1StayUnlessTheyLookLikeTheDefault() {
    controller = ControllerFixture.ofNodes(4);
    Topic single = storeUnrecorded(List.of(1));
    Topic crowded = storeUnrecorded(List.of(1, 2, 3), List.of(1, 2, 3));
    Topic even = storeUnrecorded(List.of(1, 2, 3), List.of(4, 1, 2));

    join();

    assertThat(
            Stream.of(single, crowded, even)
                .map(topic -> controller.metadata().require(topic.id()).placement()))
        .containsExactly(Placement.GIVEN_NODES, Placement.GIVEN_NODES, Placement.DEFAULT_COUNT);
    assertThat(List.of(single, crowded, even))
        .allMatch(topic -> replicas(partitions(topic)).equals(replicas(topic.partitions())));
  }

  @Test
  void aNewNodeTakesItsShareAndNothingElseIsCopied() {
    controller = ControllerFixture.ofNodes(3);
    Topic topic = controller.create(12, null);
    PartitionId placed = controller.createOn(1, 2, 3);

    controller.startEmpty(4);
    controller.advanceTime(5000);

    assertThat(partitions(topic)).filteredOn(each -> each.isAdding(4)).hasSize(9);
    controller.catchUp();
    assertThat(unevenness(4, replicas(partitions(topic)))).isZero();
    assertThat(unevenness(4, leaders(partitions(topic)))).isZero();
    assertThat(controller.partitionState(placed).replicas()).containsExactly(1, 2, 3);
    assertThat(controller.metadata().isBalanceDue()).isFalse();
  }

  @Test
  void aShareWaitsForEveryNodeAndSurvivesASnapshot() {
    controller = ControllerFixture.ofNodes(3);
    Topic topic = controller.create(4, 2);
    controller.lose(2);
    join(4);

    assertThat(replicas(partitions(topic))).doesNotContain(4);
    assertThatThrownBy(() -> plan(false)).hasMessageContaining("Node 2 is down");
    Metadata loaded =
        Metadata.EMPTY.after(
            MetadataChangeCodec.decode(
                MetadataChangeCodec.encode(controller.metadata().snapshot())));
    assertThat(loaded.isBalanceDue()).isTrue();
    assertThat(loaded.require(topic.id()).placement()).isEqualTo(Placement.GIVEN_COUNT);

    controller.restartAfterCrash(2);
    controller.catchUp();
    join();
    assertThat(unevenness(4, replicas(partitions(topic)))).isZero();
  }

  @Test
  void aRequestAlsoMovesWhatAUserPlacedUnlessItSaysOtherwise() {
    controller = ControllerFixture.ofNodes(3);
    List<PartitionId> ids = Stream.generate(() -> controller.createOn(1)).limit(3).toList();
    assertThat(plan(true)).allMatch(move -> move.topic().equals(Topic.GROUPS));

    balance();

    assertThat(ids)
        .map(id -> controller.partitionState(id).leader())
        .containsExactlyInAnyOrder(1, 2, 3);
  }

  @Test
  void replicasMoveToANewRackAndNeverOntoASharedOne() {
    List<String> racks = List.of("a", "a", "b", "b", "c", "a");
    controller = ControllerFixture.onRacks(racks.subList(0, 4));
    Topic topic = controller.create(12, 3);

    controller.startEmpty(5, "c");
    controller.startEmpty(6, "a");
    join();

    for (PartitionState state : partitions(topic)) {
      assertThat(state.replicas())
          .map(node -> racks.get(node - 1))
          .containsExactlyInAnyOrder("a", "b", "c");
    }
    assertThat(replicas(partitions(topic))).filteredOn(node -> node == 6).hasSize(4);
  }

  @Test
  void anyClusterEndsEvenAndThenHasNothingToMove() {
    for (int seed = 0; seed < 100; seed++) {
      var random = new Random(seed);
      int before = random.nextInt(1, 5);
      int nodes = before + random.nextInt(1, 4);
      controller = ControllerFixture.ofNodes(before);
      for (int topics = random.nextInt(1, 8); topics > 0; topics--) {
        controller.create(
            random.nextInt(1, 10), random.nextBoolean() ? null : random.nextInt(1, before + 1));
      }

      join(IntStream.rangeClosed(before + 1, nodes).toArray());

      List<PartitionState> all = new ArrayList<>();
      for (Topic topic : controller.metadata().topics()) {
        assertThat(unevenness(nodes, replicas(topic.partitions())))
            .as("seed %d", seed)
            .isLessThan(2);
        all.addAll(topic.partitions());
      }
      assertThat(unevenness(nodes, replicas(all))).as("seed %d", seed).isLessThan(2);
      assertThat(unevenness(nodes, leaders(all))).as("seed %d", seed).isLessThan(3);
      assertThat(plan(false)).as("seed %d", seed).isEmpty();
    }
  }

  private void join(int... nodes) {
    IntStream.of(nodes).forEach(controller::startEmpty);
    controller.advanceTime(5000);
    controller.catchUp();
  }

  private List<PlannedMove> plan(boolean keepsPlaced) {
    var delta = new MetadataDelta(controller.metadata());
    List<PlannedMove> moves =
        PlacementControl.balance(delta, new Balance(keepsPlaced, true)).moves();
    assertThat(delta.changes()).isEmpty();
    return moves;
  }

  private void balance() {
    controller.decide(delta -> PlacementControl.balance(delta, new Balance(false, false)));
    controller.catchUp();
  }

  @SafeVarargs
  private Topic storeUnrecorded(List<Integer>... replicas) {
    List<PartitionState> states = new ArrayList<>();
    for (List<Integer> nodes : replicas) {
      states.add(PartitionChangeBuilder.newPartition(nodes, nodes));
    }
    long number = controller.metadata().version();
    var topic = new Topic(new UUID(2, number), "old" + number, states, TopicSettings.DEFAULTS);
    controller.decide(delta -> delta.apply(new MetadataChange.TopicCreated(topic)));
    return topic;
  }

  private List<PartitionState> partitions(Topic topic) {
    return controller.metadata().require(topic.id()).partitions();
  }
}
