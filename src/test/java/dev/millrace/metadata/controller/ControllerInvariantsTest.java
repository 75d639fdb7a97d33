package dev.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThatCode;

import dev.millrace.metadata.ReplicaLogInfo;
import dev.millrace.metadata.controller.ControllerRequest.ReassignPartition;
import dev.millrace.metadata.controller.ControllerRequest.RemoveNode;
import dev.millrace.metadata.progress.ReplicaMark;
import dev.millrace.metadata.progress.ReplicaMark.Kind;
import dev.millrace.model.BrokerException;
import dev.millrace.model.PartitionId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** No sequence of failures and requests may lead a rule to break a metadata invariant. */
class ControllerInvariantsTest {
  private static final List<Integer> NODES = List.of(1, 2, 3, 4, 5);

  @Test
  void theRulesKeepTheInvariants() {
    for (int seed = 0; seed < 100; seed++) {
      var random = new Random(seed);
      assertThatCode(() -> run(random)).as("seed %d", seed).doesNotThrowAnyException();
    }
  }

  private static void run(Random random) {
    var controller = ControllerFixture.ofNodes(NODES.size());
    PartitionId id = controller.createOn(someNodes(random).toArray(Integer[]::new));
    for (int event = 0; event < 150; event++) {
      try {
        applyEvent(controller, id, random);
      } catch (BrokerException rejected) {
        // Many random requests are invalid. A broken invariant is not a BrokerException.
      }
    }
  }

  private static void applyEvent(ControllerFixture controller, PartitionId id, Random random) {
    List<Integer> nodes = someNodes(random);
    int node = nodes.get(0);
    switch (random.nextInt(12)) {
      case 0 -> controller.lose(nodes.toArray(Integer[]::new));
      case 1 -> controller.restartCleanly(node);
      case 2 -> controller.restartAfterCrash(node);
      case 3 -> controller.startEmpty(node);
      case 4 -> controller.propose(id, nodes.toArray(Integer[]::new));
      case 5 -> controller.catchUp();
      case 6 -> controller.advanceTime(5000);
      case 7 ->
          controller.decide(
              delta -> PartitionReassignments.reassign(delta, new ReassignPartition(id, nodes)));
      case 8 ->
          controller.decide(
              delta -> PartitionReassignments.reassign(delta, new ReassignPartition(id, null)));
      case 9 -> controller.decide(delta -> LeaderElection.electPreferred(delta, id));
      case 10 ->
          controller.decide(
              delta -> PartitionReassignments.removeNode(delta, new RemoveNode(node)));
      default -> recover(controller, id, random);
    }
  }

  private static void recover(ControllerFixture controller, PartitionId id, Random random) {
    Map<Integer, ReplicaLogInfo> logs = new HashMap<>();
    for (int node : NODES) {
      long end = random.nextInt(3);
      logs.put(
          node,
          new ReplicaLogInfo(
              controller.incarnationOf(node),
              random.nextBoolean(),
              0,
              end,
              end,
              List.of(),
              new ReplicaMark(
                  random.nextInt(3),
                  ReplicaMark.UNKNOWN_EPOCH,
                  List.of(Kind.values()).get(random.nextInt(3)))));
    }
    int epoch = controller.partitionState(id).leaderEpoch();
    controller.decide(delta -> UncleanRecoveryElection.elect(delta, id, epoch, logs));
    if (random.nextBoolean()) {
      controller.decide(
          delta -> {
            LeaderElection.requireLeaderless(delta, id);
            UncleanRecoveryElection.electUncleanly(delta, id, epoch, logs);
          });
    }
  }

  private static List<Integer> someNodes(Random random) {
    List<Integer> nodes = new ArrayList<>(NODES);
    Collections.shuffle(nodes, random);
    return List.copyOf(nodes.subList(0, 1 + random.nextInt(3)));
  }
}
