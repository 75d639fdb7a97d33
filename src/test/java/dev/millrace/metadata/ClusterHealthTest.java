package dev.millrace.metadata;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.PartitionState.LeaderCandidates;
import dev.millrace.metadata.settings.TopicSettings;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** No node is registered here, so each counts as down. */
class ClusterHealthTest {
  private static final List<Integer> ALL = List.of(1, 2, 3);

  @Test
  void aSilentNodeNeitherLeadsNorControlsNorIsInSync() {
    var health = new ClusterHealth(Metadata.EMPTY, OptionalInt.of(2), Set.of(2, 3));
    var state = new PartitionState(2, 0, 0, ALL, ALL, LeaderCandidates.NONE, null);

    assertThat(health.controller()).isEmpty();
    assertThat(health.leaderOf(state)).isNull();
    assertThat(health.inSync(state)).containsExactly(1);
    assertThat(health.whyNoLeader(topicOf(state), 0)).contains("node 2", "majority");
  }

  @Test
  void aPartitionWithoutALeaderNamesTheNodesThatItWaitsFor() {
    assertThat(reasonWith(List.of(3, 2), List.of())).startsWith("it waits for node 2 or node 3,");
    assertThat(reasonWith(List.of(), List.of(3, 2))).contains("node 2 and node 3", "unclean stop");
    assertThat(reasonWith(List.of(), List.of())).contains("node 1 and node 2 and node 3");
  }

  private static String reasonWith(List<Integer> eligible, List<Integer> lastKnown) {
    var candidates = new LeaderCandidates(ALL, eligible, lastKnown);
    var state =
        new PartitionState(PartitionState.NO_LEADER, 0, 0, ALL, List.of(), candidates, null);
    return new ClusterHealth(Metadata.EMPTY, OptionalInt.of(4), Set.of())
        .whyNoLeader(topicOf(state), 0);
  }

  private static Topic topicOf(PartitionState state) {
    return new Topic(new UUID(0, 1), "orders", List.of(state), TopicSettings.DEFAULTS);
  }
}
