package dev.millrace.group;

import static dev.millrace.group.GroupCoordinatorFixture.DAY_MS;
import static dev.millrace.group.GroupCoordinatorFixture.GROUP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.GroupRequest.FetchOffsets;
import dev.millrace.group.api.MemberDescription;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a coordinator serves once damage has taken records from its log. */
class LostGroupRecordsTest {
  private final GroupCoordinatorFixture fixture = new GroupCoordinatorFixture();

  @BeforeEach
  void createTopic() {
    fixture.topic("t", 2);
  }

  @Test
  void onlyOffsetsFromAfterTheLossAreServed() {
    commit(0, 1);
    commit(0, 2);
    commit(1, 7);

    fixture.reloadWithout(1, 2);

    assertThat(fetch(1)).containsExactly(7L);
    assertUnknown(() -> fetch(0));
    assertUnknown(fixture::offsets);
    assertUnknown(() -> new FakeWebMember(fixture, "t"));
    fixture.advance(30 * DAY_MS);
    assertUnknown(() -> fetch(0));

    commit(0, 1);
    commit(1, 7);
    assertThat(new FakeWebMember(fixture, "t").receive().committed())
        .isEqualTo(Map.of(0, 1L, 1, 7L));
  }

  @Test
  void aGroupWhoseOnlyCommitIsLostDoesNotPassForNew() {
    commit(0, 1);

    fixture.reloadWithout(0, 1);

    assertUnknown(() -> fetch(0));
  }

  @Test
  void whicheverRecordsOfConsumersAreLostNoPartitionHasTwoOwners() {
    for (int lost = 0; lost < 6; lost++) {
      fixture.log.clear();
      fixture.reload();
      FakeConsumer.reconcile(
          new FakeConsumer(fixture, "a", "t"), new FakeConsumer(fixture, "b", "t"));

      fixture.reloadWithout(fixture.log.size() - lost - 1, fixture.log.size() - lost);

      new FakeConsumer(fixture, "c", "t").heartbeat();

      assertThat(fixture.describe().members())
          .flatMap(MemberDescription::partitions)
          .containsExactlyInAnyOrder(fixture.partition("t", 0), fixture.partition("t", 1));
    }
  }

  @Test
  void aClassicGroupFromBeforeTheLossFormsAgain() {
    FakeClassicMember.form(new FakeClassicMember(fixture), new FakeClassicMember(fixture));

    fixture.reloadWithout(fixture.log.size() - 1, fixture.log.size());
    fixture.advance(60_000);

    assertThat(fixture.coordinator.listGroups()).isEmpty();
    FakeClassicMember.form(new FakeClassicMember(fixture));
    assertThat(fixture.memberIds()).hasSize(1);
  }

  private void commit(int partition, long offset) {
    fixture.commit(fixture.nonMember(), fixture.partition("t", partition), offset);
  }

  private List<Long> fetch(int partition) {
    var request =
        new FetchOffsets(GROUP, fixture.nonMember(), List.of(fixture.partition("t", partition)));
    return fixture.coordinator.fetchOffsets(request).stream().map(CommittedOffset::offset).toList();
  }

  private static void assertUnknown(ThrowingCallable call) {
    assertThatThrownBy(call).hasMessageContaining("unknown until they are set anew");
  }
}
