package dev.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.controller.ControllerRequest.ReassignPartition;
import dev.millrace.metadata.controller.ControllerRequest.RemoveNode;
import dev.millrace.model.PartitionId;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class PartitionReassignmentsTest {
  private final ControllerFixture controller = ControllerFixture.ofNodes(4);
  private final PartitionId id = controller.createOn(1, 2, 3);

  @Test
  void oldReplicasStayUntilTheNewOnesAreInSync() {
    reassign(List.of(4, 2, 3));
    assertThat(state().replicas()).containsExactly(4, 2, 3, 1);
    assertThat(state().leader()).isEqualTo(1);

    controller.propose(id, 1, 2, 3, 4);

    assertThat(state().replicas()).containsExactly(4, 2, 3);
    assertThat(state().reassignment()).isNull();
    assertThat(state().leader()).isEqualTo(4);
  }

  @Test
  void aReassignmentNeverCompletesOnReplicasThatAreBehind() {
    controller.propose(id, 1, 2);
    reassign(List.of(3));
    assertThat(state().replicas()).containsExactly(3, 1, 2);

    controller.propose(id, 1, 2, 3);

    assertThat(state().replicas()).containsExactly(3);
  }

  @Test
  void aCancelledReassignmentRestoresTheOriginalReplicas() {
    reassign(List.of(4));
    reassign(null);

    assertThat(state().replicas()).containsExactly(1, 2, 3);
    assertThatThrownBy(() -> reassign(null)).hasMessageContaining("not being moved");
  }

  @Test
  void cancellingKeepsAnAddedReplicaWhileItIsTheWholeIsr() {
    reassign(List.of(4, 2, 3));
    controller.lose(2, 3);
    controller.propose(id, 1, 4);
    controller.lose(1);

    reassign(null);

    assertThat(state().replicas()).containsExactly(1, 2, 3, 4);
    assertThat(state().leader()).isEqualTo(4);
  }

  @Test
  void aReassignmentToAnUnknownOrRepeatedNodeIsRefused() {
    assertThatThrownBy(() -> reassign(List.of(1, 9))).hasMessageContaining("[1, 2, 3, 4]");
    assertThatThrownBy(() -> reassign(List.of(1, 1))).hasMessageContaining("each once");
  }

  @Test
  void aNodeIsRemovedOnceItsReplicasHaveMovedAndItsFolderCannotReturn() {
    remove(1);
    assertThat(controller.metadata().registration(1).leaving()).isTrue();

    controller.catchUp();
    controller.restartCleanly(1);

    assertThat(controller.metadata().registration(1)).isNull();
    assertThat(state().replicas()).containsExactly(2, 3, 4);
    assertThat(controller.metadata().require(Topic.GROUPS).partitions())
        .allMatch(each -> Set.copyOf(each.replicas()).equals(Set.of(2, 3, 4)));
  }

  @Test
  void aDeadNodeCanBeRemoved() {
    controller.lose(1);
    remove(1);
    controller.catchUp();

    assertThat(controller.metadata().registration(1)).isNull();
  }

  @Test
  void aNodeThatATopicNeedsIsNotRemoved() {
    remove(4);

    assertThatThrownBy(() -> remove(3)).hasMessageContaining("add a node first");
  }

  private void reassign(List<Integer> to) {
    controller.decide(
        delta -> PartitionReassignments.reassign(delta, new ReassignPartition(id, to)));
  }

  private void remove(int node) {
    controller.decide(delta -> PartitionReassignments.removeNode(delta, new RemoveNode(node)));
    controller.reconcile();
  }

  private PartitionState state() {
    return controller.partitionState(id);
  }
}
