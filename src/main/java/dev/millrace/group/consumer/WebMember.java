package dev.millrace.group.consumer;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.coordinator.Responder;
import dev.millrace.coordinator.TimerQueue.Timer;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.group.api.MemberDescription.Kind;
import dev.millrace.group.api.WebMemberRequest;
import dev.millrace.group.api.WebMemberRequest.CommitWebOffsets;
import dev.millrace.group.api.WebMemberRequest.JoinWebMember;
import dev.millrace.group.api.WebMemberRequest.WebAssignment;
import dev.millrace.group.common.GroupContext;
import dev.millrace.group.store.CurrentAssignment;
import dev.millrace.model.BrokerException;
import dev.millrace.model.PartitionId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A WebSocket subscription. Its node always has a long poll waiting, so it is reconciled at once.
 * Nothing of it is stored: it lasts no longer than this shard.
 */
final class WebMember implements ConsumerGroupMember {
  /**
   * Longer than the lease as the member counts it, so that the member has stopped before another
   * starts.
   */
  private static final long LEASE_MS = WebMemberRequest.LEASE_MS + 2_000;

  /**
   * Short, since a member delivers nothing before it polls, and its node may have abandoned the
   * join.
   */
  private static final long FIRST_POLL_MS = 3_000;

  private final String id;
  private final JoinWebMember join;
  private final GroupContext context;
  private final RebalanceReconciler reconciler;
  private final Function<PartitionId, OptionalLong> committed;
  private final Timer leaseTimer;
  private final Timer pollTimer;
  private final Timer revocationTimer;
  private final Map<Integer, Long> commitSequences = new HashMap<>();

  /** The assignment epoch in which the member gained each partition that it owns. */
  private final Map<PartitionId, Long> assignedInEpoch = new HashMap<>();

  private long releaseSequence;
  private CurrentAssignment assignment = CurrentAssignment.EMPTY;
  private long version;
  private long assignmentEpoch;
  private @Nullable Responder<WebAssignment> poll;

  WebMember(
      String id,
      JoinWebMember join,
      GroupContext context,
      RebalanceReconciler reconciler,
      Function<PartitionId, OptionalLong> committed,
      Consumer<WebMember> onLeaseExpired) {
    this.id = id;
    this.join = join;
    this.context = context;
    this.reconciler = reconciler;
    this.committed = committed;
    leaseTimer = context.timers().create(() -> onLeaseExpired.accept(this));
    pollTimer = context.timers().create(this::completePoll);
    revocationTimer = context.timers().create(this::release);
    leaseTimer.schedule(FIRST_POLL_MS);
  }

  @Override
  public String id() {
    return id;
  }

  @Override
  public CurrentAssignment assignment() {
    return assignment;
  }

  JoinWebMember join() {
    return join;
  }

  void poll(long seenVersion, Responder<WebAssignment> responder) {
    completePoll();
    poll = responder;
    leaseTimer.schedule(LEASE_MS);
    if (seenVersion != version) {
      completePoll();
      return;
    }
    pollTimer.schedule(WebMemberRequest.POLL_MS);
    // Only now is it certain that the member has stopped delivering what was revoked.
    if (assignment.isRevoking() && !revocationTimer.isScheduled()) {
      revocationTimer.schedule(join.rebalanceTimeoutMs());
    }
  }

  /** Whether the commit is later than the last one stored for the partition. */
  boolean isNewCommit(CommitWebOffsets commit, int partition) {
    return commit.sequence() > commitSequences.getOrDefault(partition, 0L);
  }

  boolean hasOwnedSince(PartitionId partition, long sinceEpoch) {
    return assignedInEpoch.getOrDefault(partition, Long.MAX_VALUE) <= sinceEpoch;
  }

  void onCommitStored(CommitWebOffsets commit) {
    commit
        .offsets()
        .keySet()
        .forEach(index -> commitSequences.merge(index, commit.sequence(), Math::max));
    if (commit.release() && commit.sequence() > releaseSequence) {
      releaseSequence = commit.sequence();
      release();
    }
  }

  private void release() {
    revocationTimer.cancel();
    CurrentAssignment next = reconciler.nextAssignment(this, assignment.revoking()::equals, 0);
    // A member that has had no assignment yet needs none repeated.
    updateAssignment(next, assignmentEpoch > 0);
    reconciler.reconcile();
  }

  @Override
  public void onTargetChanged() {
    CurrentAssignment next = reconciler.nextAssignment(this, revoked -> false, 0);
    // A new member that waits for another's revocation must not be told that it is a standby.
    updateAssignment(next, assignmentEpoch == 0 && reconciler.isReconciled(this));
  }

  void close(BrokerException error) {
    leaseTimer.cancel();
    pollTimer.cancel();
    revocationTimer.cancel();
    if (poll != null) {
      poll.fail(error);
    }
  }

  @Override
  public MemberDescription describe() {
    String topic = requireNonNullElse(context.catalog().nameOf(join.topicId()), "");
    return new MemberDescription(
        id,
        join.name(),
        Kind.WEB,
        requireNonNullElse(join.name(), "web"),
        join.clientHost(),
        reconciler.roleOf(this),
        RebalanceReconciler.sorted(assignment.all()),
        reconciler.detailOf(this, 0, null, List.of(topic), ""));
  }

  private void updateAssignment(CurrentAssignment next, boolean announce) {
    boolean reassigned = announce || !next.all().equals(assignment.all());
    if (reassigned || !next.equals(assignment)) {
      reconciler.onAssignmentChanged(this, assignment, next);
      assignment = next;
      assignmentEpoch += reassigned ? 1 : 0;
      assignedInEpoch.keySet().retainAll(next.all());
      next.all().forEach(partition -> assignedInEpoch.putIfAbsent(partition, assignmentEpoch));
      version++;
      completePoll();
    }
  }

  private void completePoll() {
    if (poll == null) {
      return;
    }
    Map<Integer, Long> offsets = new TreeMap<>();
    assignment
        .all()
        .forEach(each -> committed.apply(each).ifPresent(at -> offsets.put(each.index(), at)));
    poll.respond(
        new WebAssignment(
            version,
            assignmentEpoch,
            indexes(assignment.all()),
            indexes(assignment.revoking()),
            offsets));
    poll = null;
    pollTimer.cancel();
  }

  private static List<Integer> indexes(Set<PartitionId> partitions) {
    return partitions.stream().map(PartitionId::index).sorted().toList();
  }
}
