package dev.millrace.cluster.raft;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cluster.peer.Voter;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class VoterSetPlannerTest {
  private static final Voter ONE = new Voter(1, UUID.randomUUID());
  private static final Voter TWO = new Voter(2, UUID.randomUUID());
  private static final Voter THREE = new Voter(3, UUID.randomUUID());
  private static final Voter THREE_WIPED = new Voter(3, UUID.randomUUID());
  private static final Set<Voter> ALL = Set.of(ONE, TWO, THREE);

  @Test
  void membersAreAddedOneAtATimeAndOnlyWhileAlive() {
    assertThat(VoterSetPlanner.next(Set.of(ONE), ALL, ALL, it -> false).orElseThrow()).hasSize(2);
    assertThat(VoterSetPlanner.next(Set.of(ONE), ALL, Set.of(ONE), it -> false)).isEmpty();
  }

  @Test
  void aNewFolderReplacesTheOldInOneStep() {
    Set<Voter> members = Set.of(ONE, TWO, THREE_WIPED);
    assertThat(VoterSetPlanner.next(ALL, members, members, it -> true)).contains(members);
    assertThat(VoterSetPlanner.next(ALL, members, Set.of(ONE, TWO), it -> true)).isEmpty();
  }

  @Test
  void anInitialVoterThatIsNotRegisteredYetKeepsItsVoteAndARemovedNodeDoesNot() {
    assertThat(VoterSetPlanner.next(ALL, Set.of(ONE), ALL, it -> false)).isEmpty();
    assertThat(VoterSetPlanner.next(ALL, Set.of(ONE), ALL, THREE::equals))
        .contains(Set.of(ONE, TWO));
  }
}
