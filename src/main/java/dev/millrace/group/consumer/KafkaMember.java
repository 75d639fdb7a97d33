package dev.millrace.group.consumer;

import dev.millrace.coordinator.TimerQueue.Timer;
import dev.millrace.group.api.ConsumerGroupHeartbeat;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.group.api.MemberDescription.Kind;
import dev.millrace.group.common.GroupContext;
import dev.millrace.group.common.MemberSessions.Session;
import dev.millrace.group.store.CurrentAssignment;
import dev.millrace.group.store.GroupValue;
import dev.millrace.model.Principal;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A Kafka consumer. The broker cannot push to it, so it is reconciled when it sends a heartbeat.
 */
final class KafkaMember implements ConsumerGroupMember {
  private final String id;
  private final KafkaMembers kafkaMembers;
  private final RebalanceReconciler reconciler;
  private final Session session;
  private final Timer revocationTimer;
  private GroupValue.ConsumerMember stored;
  private boolean reconcilePending = true;

  /** Limits what the pattern matches. It is not stored, since every heartbeat carries it. */
  private @Nullable Principal principal;

  KafkaMember(
      String id,
      GroupValue.ConsumerMember stored,
      KafkaMembers kafkaMembers,
      RebalanceReconciler reconciler,
      GroupContext context) {
    this.id = id;
    this.stored = stored;
    this.kafkaMembers = kafkaMembers;
    this.reconciler = reconciler;
    boolean fastTakeover =
        context.config().fastTakeover() && stored.metadata().instanceId() == null;
    session =
        context
            .sessions()
            .create(
                reason -> kafkaMembers.fence(id, reason),
                disconnected -> {
                  if (fastTakeover) {
                    kafkaMembers.awaitReconnect(disconnected);
                  }
                });
    revocationTimer =
        context
            .timers()
            .create(() -> kafkaMembers.fence(id, "it did not give up partitions in time"));
  }

  @Override
  public String id() {
    return id;
  }

  @Override
  public CurrentAssignment assignment() {
    return stored.assignment();
  }

  GroupValue.ConsumerMember stored() {
    return stored;
  }

  GroupValue.MemberMetadata metadata() {
    return stored.metadata();
  }

  @Nullable Principal principal() {
    return principal;
  }

  /** Returns whether the change may affect which topics the member's pattern matches. */
  boolean setPrincipal(@Nullable Principal current) {
    boolean isNew = !Objects.equals(principal, current);
    principal = current;
    return isNew && !metadata().pattern().isEmpty();
  }

  Session session() {
    return session;
  }

  boolean hasLeftStatically() {
    return stored.epoch() == ConsumerGroupHeartbeat.STATIC_LEAVE_EPOCH;
  }

  /** Whether the current assignment may differ from the target. */
  boolean needsReconciliation() {
    return reconcilePending || assignment().isRevoking();
  }

  void update(GroupValue.ConsumerMember changed) {
    if (!changed.assignment().revoking().equals(assignment().revoking())) {
      revocationTimer.cancel();
    }
    reconciler.onAssignmentChanged(this, assignment(), changed.assignment());
    stored = changed;
  }

  /**
   * The member has taken every step that it can, and has its rebalance timeout to finish revoking.
   */
  void onReconciled() {
    reconcilePending = false;
    scheduleRevocationTimeout();
  }

  void scheduleRevocationTimeout() {
    if (assignment().isRevoking() && !revocationTimer.isScheduled()) {
      revocationTimer.schedule(metadata().rebalanceTimeoutMs());
    }
  }

  @Override
  public void onTargetChanged() {
    reconcilePending = true;
    if (hasLeftStatically()) {
      kafkaMembers.reconcileAbsent(this);
    }
  }

  void close() {
    session.close();
    revocationTimer.cancel();
  }

  @Override
  public MemberDescription describe() {
    GroupValue.MemberMetadata metadata = metadata();
    return new MemberDescription(
        id,
        metadata.instanceId(),
        Kind.CONSUMER,
        metadata.client().id(),
        metadata.client().host(),
        reconciler.roleOf(this),
        RebalanceReconciler.sorted(assignment().all()),
        reconciler.detailOf(
            this, stored.epoch(), metadata.rackId(), metadata.topics(), metadata.pattern()));
  }
}
