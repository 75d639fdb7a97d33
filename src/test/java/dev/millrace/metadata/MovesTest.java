package dev.millrace.metadata;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.metadata.ControllerRequest.MovePartition;
import dev.millrace.metadata.ControllerRequest.RemoveNode;
import dev.millrace.model.PartitionId;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class MovesTest {
  private final Rules rules = Rules.ofNodes(4);
  private final PartitionId id = rules.createOn(1, 2, 3);

  @Test
  void oldReplicasStayUntilTheNewOnesAreInSync() {
    move(List.of(4, 2, 3));
    assertThat(now().replicas()).containsExactly(4, 2, 3, 1);
    assertThat(now().leader()).isEqualTo(1);

    rules.propose(id, 1, 2, 3, 4);

    assertThat(now().replicas()).containsExactly(4, 2, 3);
    assertThat(now().move()).isNull();
    assertThat(now().leader()).isEqualTo(4);
  }

  @Test
  void aMoveNeverEndsOnReplicasThatAreBehind() {
    rules.propose(id, 1, 2);
    move(List.of(3));
    assertThat(now().replicas()).containsExactly(3, 1, 2);

    rules.propose(id, 1, 2, 3);

    assertThat(now().replicas()).containsExactly(3);
  }

  @Test
  void aCancelledMoveGoesBackToWhereItBegan() {
    move(List.of(4));
    move(null);

    assertThat(now().replicas()).containsExactly(1, 2, 3);
    assertThatThrownBy(() -> move(null)).hasMessageContaining("not being moved");
  }

  @Test
  void cancellingKeepsAnAddedReplicaWhileItIsAllThatIsInSync() {
    move(List.of(4, 2, 3));
    rules.lose(2, 3);
    rules.propose(id, 1, 4);
    rules.lose(1);

    move(null);

    assertThat(now().replicas()).containsExactly(1, 2, 3, 4);
    assertThat(now().leader()).isEqualTo(4);
  }

  @Test
  void aMoveToAnUnknownOrRepeatedNodeIsRefused() {
    assertThatThrownBy(() -> move(List.of(1, 9))).hasMessageContaining("[1, 2, 3, 4]");
    assertThatThrownBy(() -> move(List.of(1, 1))).hasMessageContaining("each once");
  }

  @Test
  void aNodeIsRemovedOnceItsReplicasHaveMovedAndItsFolderCannotReturn() {
    remove(1);
    assertThat(rules.metadata().member(1).leaving()).isTrue();

    rules.catchUp();
    rules.returnCleanly(1);

    assertThat(rules.metadata().member(1)).isNull();
    assertThat(now().replicas()).containsExactly(2, 3, 4);
    assertThat(rules.metadata().require(Topic.GROUPS).partitions())
        .allMatch(each -> Set.copyOf(each.replicas()).equals(Set.of(2, 3, 4)));
  }

  @Test
  void aDeadNodeCanBeRemoved() {
    rules.lose(1);
    remove(1);
    rules.catchUp();

    assertThat(rules.metadata().member(1)).isNull();
  }

  @Test
  void aNodeThatATopicNeedsIsNotRemoved() {
    remove(4);

    assertThatThrownBy(() -> remove(3)).hasMessageContaining("add a node first");
  }

  private void move(List<Integer> to) {
    rules.decide(revision -> Moves.onRequest(revision, new MovePartition(id, to)));
  }

  private void remove(int node) {
    rules.decide(revision -> Moves.onRequest(revision, new RemoveNode(node)));
    rules.review();
  }

  private Placement now() {
    return rules.placement(id);
  }
}
