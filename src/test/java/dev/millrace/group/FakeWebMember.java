package dev.millrace.group;

import dev.millrace.group.api.WebMemberRequest.CommitWebOffsets;
import dev.millrace.group.api.WebMemberRequest.JoinWebMember;
import dev.millrace.group.api.WebMemberRequest.PollAssignment;
import dev.millrace.group.api.WebMemberRequest.WebAssignment;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** A web member's node, which a test moves one poll at a time. */
final class FakeWebMember {
  static final int REBALANCE_MS = 5_000;

  final String id;
  final UUID topicId;
  WebAssignment assignment = new WebAssignment(0, 0, List.of(), List.of(), Map.of());

  private final GroupCoordinatorFixture fixture;
  private CapturedResponse<WebAssignment> poll;
  private long sequence;

  FakeWebMember(GroupCoordinatorFixture fixture, String topic) {
    this(fixture, topic, null);
  }

  FakeWebMember(GroupCoordinatorFixture fixture, String topic, String filter) {
    this.fixture = fixture;
    topicId = fixture.topics.idOf(topic);
    id =
        fixture.coordinator.joinWebMember(
            new JoinWebMember(
                GroupCoordinatorFixture.GROUP,
                UUID.randomUUID(),
                topicId,
                "page",
                filter,
                "127.0.0.1",
                REBALANCE_MS));
    poll();
  }

  /** Receives the assignment that has been pushed, and leaves a poll waiting. */
  WebAssignment receive() {
    while (poll.isDone()) {
      assignment = poll.get();
      poll();
    }
    return assignment;
  }

  void commit(Map<Integer, Long> offsets) {
    fixture.coordinator.commitWebOffsets(
        new CommitWebOffsets(
            GroupCoordinatorFixture.GROUP,
            id,
            ++sequence,
            latestEpoch(),
            offsets,
            false,
            Map.of()));
  }

  void release(Map<Integer, Long> offsets) {
    fixture.coordinator.commitWebOffsets(
        new CommitWebOffsets(
            GroupCoordinatorFixture.GROUP, id, ++sequence, latestEpoch(), offsets, true, Map.of()));
  }

  /** As if it had received the assignment that has been pushed. */
  private long latestEpoch() {
    return (poll.isDone() ? poll.get() : assignment).assignmentEpoch();
  }

  private void poll() {
    poll = new CapturedResponse<>();
    fixture.coordinator.pollAssignment(
        new PollAssignment(GroupCoordinatorFixture.GROUP, id, assignment.version()), poll);
  }
}
