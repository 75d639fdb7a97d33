package dev.millrace.cluster.raft;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cluster.peer.Voter;
import dev.millrace.metadata.NodeHeartbeat;
import dev.millrace.metadata.NodeHeartbeat.Phase;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.progress.NodeMark;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class EarlyElectionTest {
  private final Set<Voter> voters =
      Stream.of(1, 2, 3).map(id -> Voter.of(node(id))).collect(toSet());

  @Test
  void everySurvivorPicksTheSameOfThoseWithTheNewestMetadata() {
    assertThat(candidate(ready(1, 7), ready(2, 7))).contains(2);
    assertThat(candidate(ready(2, 7), ready(1, 7))).contains(2);
    assertThat(candidate(ready(1, 8), ready(2, 7))).contains(1);
  }

  @Test
  void aNodeThatIsStoppingVotesButDoesNotStand() {
    assertThat(
            candidate(
                ready(1, 7), new NodeHeartbeat(node(2), Phase.STOPPING, null, 7, 0, NodeMark.NONE)))
        .contains(1);
  }

  @Test
  void aMinorityCallsNoElectionHoweverManyNonVotersItHears() {
    assertThat(candidate(ready(1, 7), ready(4, 7))).isEmpty();
  }

  private Optional<Integer> candidate(NodeHeartbeat... alive) {
    return EarlyElection.candidate(voters, List.of(alive)).map(Voter::node);
  }

  private static NodeHeartbeat ready(int id, long version) {
    return new NodeHeartbeat(node(id), Phase.READY, null, version, 0, NodeMark.NONE);
  }

  private static NodeInfo node(int id) {
    return new NodeInfo(id, new UUID(0, id), new UUID(1, id), null, null, Map.of(), null, 1, 1, 1);
  }
}
