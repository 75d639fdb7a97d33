package dev.millrace.metadata;

import static dev.millrace.metadata.PartitionState.NO_LEADER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.millrace.metadata.MetadataChange.PartitionsAdded;
import dev.millrace.metadata.MetadataChange.PartitionsChanged;
import dev.millrace.metadata.MetadataChange.ProducerIdsAllocated;
import dev.millrace.metadata.MetadataChange.TopicCreated;
import dev.millrace.metadata.MetadataChange.VersionReached;
import dev.millrace.metadata.PartitionState.LeaderCandidates;
import dev.millrace.metadata.settings.TopicSettings;
import dev.millrace.model.PartitionId;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class MetadataInvariantsTest {
  private static final PartitionId ID = new PartitionId(new UUID(1, 2), 0);
  private static final List<Integer> BOTH = List.of(1, 2);
  private static final Metadata BASE =
      Metadata.EMPTY.after(
          List.of(created(state(1, 5, 5, BOTH, BOTH)), new ProducerIdsAllocated(100)));

  static List<Arguments> invalidTransitions() {
    return List.of(
        arguments("the partition epoch grows", state(1, 5, 5, BOTH, List.of(1))),
        arguments("the partition epoch grows", state(1, 5, 4, BOTH, BOTH)),
        arguments("the leader epoch never goes back", state(1, 4, 6, BOTH, BOTH)),
        arguments("the leader epoch grows when the leader changes", state(2, 5, 6, BOTH, BOTH)));
  }

  static List<Arguments> invalidStates() {
    return List.of(
        arguments("the leader is in the ISR", state(1, 6, 6, BOTH, List.of(2))),
        arguments("a partition with an ISR has a leader", state(NO_LEADER, 6, 6, BOTH, BOTH)),
        arguments("the ISR is within the replicas", state(1, 6, 6, BOTH, List.of(1, 3))),
        arguments(
            "the replicas are one or more distinct", state(1, 6, 6, List.of(1, 1), List.of(1))),
        arguments(
            "the replicas are one or more distinct", state(NO_LEADER, 6, 6, List.of(), List.of())),
        arguments("the out-of-sync replicas are", withCandidates(List.of(1), List.of(), List.of())),
        arguments("the out-of-sync replicas are", withCandidates(List.of(3), List.of(), List.of())),
        arguments("the ELR and the last known", withCandidates(List.of(2), List.of(1), List.of())),
        arguments("the ELR and the last known", withCandidates(List.of(2), List.of(), List.of(1))));
  }

  @ParameterizedTest
  @MethodSource({"invalidTransitions", "invalidStates"})
  void aChangeToAPartitionIsRefusedByName(String invariant, PartitionState next) {
    assertRefused("t-0", invariant, delta -> delta.updatePartition(ID, next));
    assertRefused(
        "t-0",
        invariant,
        delta -> delta.apply(new PartitionsChanged(ID.topicId(), Map.of(0, next))));
  }

  @ParameterizedTest
  @MethodSource("invalidStates")
  void aNewPartitionIsRefusedByName(String invariant, PartitionState state) {
    assertRefused("t-0", invariant, delta -> delta.apply(created(state)));
    assertRefused(
        "t-1", invariant, delta -> delta.apply(new PartitionsAdded(ID.topicId(), List.of(state))));
  }

  @Test
  void producerIdsAreNeverAllocatedTwice() {
    assertRefused(
        "the producer ids",
        "the next producer id never goes back",
        delta -> delta.apply(new ProducerIdsAllocated(99)));
  }

  @Test
  void aChangeIsCheckedAgainstEarlierChangesInTheSameDelta() {
    var delta = new MetadataDelta(BASE);
    delta.updatePartition(ID, state(2, 6, 6, BOTH, BOTH));

    assertThatThrownBy(() -> delta.updatePartition(ID, state(1, 5, 7, BOTH, BOTH)))
        .hasMessageContaining("the leader epoch never goes back");
  }

  @ParameterizedTest
  @MethodSource("invalidStates")
  void anInvalidStateThatWasStoredLoadsAndCanBeChanged(String unused, PartitionState stored) {
    var view = new MetadataView();
    assertThat(view.apply(List.of(new VersionReached(1), created(stored)))).isTrue();
    var delta = new MetadataDelta(view.current());
    var next =
        new PartitionState(
            stored.leader(), 7, 7, stored.replicas(), stored.isr(), stored.candidates(), null);

    delta.updatePartition(ID, next);

    assertThat(delta.metadata().require("t").partitions()).containsExactly(next);
  }

  private static void assertRefused(
      String subject, String invariant, Consumer<MetadataDelta> rule) {
    var delta = new MetadataDelta(BASE);
    assertThatThrownBy(() -> rule.accept(delta))
        .isInstanceOf(MetadataInvariants.Violation.class)
        .hasMessageContainingAll(subject, "breaks an invariant: " + invariant);
    assertThat(delta.changes()).isEmpty();
  }

  private static TopicCreated created(PartitionState state) {
    return new TopicCreated(new Topic(ID.topicId(), "t", List.of(state), TopicSettings.DEFAULTS));
  }

  private static PartitionState state(
      int leader, int leaderEpoch, int partitionEpoch, List<Integer> replicas, List<Integer> isr) {
    return new PartitionState(
        leader, leaderEpoch, partitionEpoch, replicas, isr, LeaderCandidates.NONE, null);
  }

  private static PartitionState withCandidates(
      List<Integer> outOfSync, List<Integer> eligible, List<Integer> lastKnownEligible) {
    var candidates = new LeaderCandidates(outOfSync, eligible, lastKnownEligible);
    return new PartitionState(1, 6, 6, BOTH, List.of(1), candidates, null);
  }
}
