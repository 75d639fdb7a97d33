package dev.millrace.group.consumer;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.group.api.ConsumerGroupHeartbeat;
import dev.millrace.group.api.ConsumerGroupHeartbeat.HeartbeatResult;
import dev.millrace.group.api.MemberIdAndEpoch;
import dev.millrace.group.common.GroupContext;
import dev.millrace.group.common.GroupCoordinatorConfig;
import dev.millrace.group.common.GroupMembership;
import dev.millrace.group.common.GroupStore;
import dev.millrace.group.common.MemberSessions;
import dev.millrace.group.common.MemberSessions.Session;
import dev.millrace.group.store.CurrentAssignment;
import dev.millrace.group.store.GroupKey;
import dev.millrace.group.store.GroupValue;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A consumer group's Kafka members, and the handling of their ConsumerGroupHeartbeat. A member's
 * epoch grows only when its own partitions change, so a join writes nothing for the members that it
 * does not affect.
 */
final class KafkaMembers {
  /** For a member that states none. It is the default of Kafka's {@code max.poll.interval.ms}. */
  private static final int DEFAULT_REBALANCE_TIMEOUT_MS = 300_000;

  private static final int FAST_INTERVAL_MS = 400;
  private static final int SLOW_INTERVAL_MS = 5_000;

  /** How long after a fast takeover is due the other members should send their heartbeats. */
  private static final int TAKEOVER_MARGIN_MS = 80;

  private final GroupContext context;
  private final GroupStore store;
  private final RebalanceReconciler reconciler;
  private final SubscriptionResolver subscriptions;
  private final Map<String, KafkaMember> byInstance = new HashMap<>();
  private int groupEpoch;
  private long takeoverDueMs = Long.MIN_VALUE;

  KafkaMembers(
      GroupContext context,
      GroupStore store,
      RebalanceReconciler reconciler,
      SubscriptionResolver subscriptions) {
    this.context = context;
    this.store = store;
    this.reconciler = reconciler;
    this.subscriptions = subscriptions;
  }

  int groupEpoch() {
    return groupEpoch;
  }

  void apply(GroupKey key, @Nullable GroupValue value) {
    if (value instanceof GroupValue.ConsumerMetadata metadata) {
      groupEpoch = metadata.epoch();
    } else if (key instanceof GroupKey.Member id) {
      KafkaMember member = find(id.id());
      if (value instanceof GroupValue.ConsumerMember stored) {
        if (member == null) {
          add(new KafkaMember(id.id(), stored, this, reconciler, context));
        } else {
          member.update(stored);
        }
      } else if (member != null) {
        remove(member);
      }
    }
  }

  void onLoaded(KafkaMember member) {
    member.session().renew(context.config().sessionTimeoutMs());
    member.scheduleRevocationTimeout();
  }

  HeartbeatResult heartbeat(ConsumerGroupHeartbeat request) {
    MemberIdAndEpoch claim = request.claim();
    if (claim.epoch() < 0) {
      leaveByHeartbeat(require(claim.memberId(), claim.instanceId()), claim.epoch());
      return new HeartbeatResult(claim.memberId(), claim.epoch(), 0, null);
    }
    boolean joining = claim.epoch() == ConsumerGroupHeartbeat.JOIN_EPOCH;
    KafkaMember member = joining ? join(request) : validateAndUpdate(request);
    if (member.setPrincipal(request.principal())) {
      subscriptions.update(member);
      reconciler.reconcile();
    }
    member.session().seenOn(claim.connection());
    member.session().renew(context.config().sessionTimeoutMs());
    CurrentAssignment before = member.assignment();
    Set<PartitionId> owned = request.owned();
    if (member.needsReconciliation()) {
      reconcile(
          member, claim.epoch(), revoked -> owned != null && Collections.disjoint(owned, revoked));
    }
    GroupValue.ConsumerMember current = member.stored();
    // A heartbeat lists what is owned after a change, or when the last response may have been lost.
    boolean isUpToDate =
        current.epoch() == claim.epoch() && owned == null && current.assignment().equals(before);
    return new HeartbeatResult(
        member.id(),
        current.epoch(),
        intervalMs(),
        isUpToDate ? null : current.assignment().retained());
  }

  /** Refuses an id that is unknown, or whose instance id has passed to another member. */
  KafkaMember require(String memberId, @Nullable String instanceId) {
    KafkaMember member = instanceId == null ? find(memberId) : byInstance.get(instanceId);
    if (member == null) {
      throw GroupMembership.unknownMember(memberId);
    }
    if (instanceId != null && !member.id().equals(memberId)) {
      throw GroupMembership.fencedInstance(instanceId);
    }
    return member;
  }

  void leave(String memberId, @Nullable String instanceId) {
    KafkaMember named = memberId.isEmpty() ? byInstance.get(instanceId) : null;
    removeAndReconcile((named == null ? require(memberId, instanceId) : named).id());
  }

  void fence(String memberId, String reason) {
    store.logFenced(memberId, reason);
    removeAndReconcile(memberId);
  }

  private void removeAndReconcile(String memberId) {
    store.write(new GroupKey.Member(memberId), null);
    reconciler.reconcile();
  }

  void awaitReconnect(Session disconnected) {
    disconnected.awaitReconnect(FAST_INTERVAL_MS);
    takeoverDueMs = context.clock().monotonicMs() + FAST_INTERVAL_MS + MemberSessions.RECONNECT_MS;
  }

  /** A static member that has left reads nothing, so its revocations complete at once. */
  void reconcileAbsent(KafkaMember member) {
    GroupValue.ConsumerMember previous = member.stored();
    CurrentAssignment next = reconciler.nextAssignment(member, revoked -> true, groupEpoch);
    writeMember(
        member.id(),
        new GroupValue.ConsumerMember(
            previous.metadata(), previous.epoch(), previous.previousEpoch(), next));
  }

  private KafkaMember join(ConsumerGroupHeartbeat request) {
    MemberIdAndEpoch claim = request.claim();
    String id =
        claim.memberId().isEmpty() ? context.newMemberId(request.client().id()) : claim.memberId();
    KafkaMember before = predecessor(id, claim.instanceId());
    KafkaMember same = find(id);
    Set<PartitionId> owned = requireNonNullElse(request.owned(), Set.of());
    if (same == null && (!request.hasSubscription() || !owned.isEmpty())) {
      // On this error, clients give up their partitions and join with every field.
      throw new BrokerException(
          ErrorCode.UNKNOWN_MEMBER_ID,
          "'%s' is no member; it must join with its topics or a pattern, and own nothing"
              .formatted(id));
    }
    if (before == null) {
      context.config().requireRoomForMember(reconciler.members().size());
    }
    boolean isComplete = request.hasSubscription() && request.rebalanceTimeoutMs() != null;
    var blank =
        new GroupValue.MemberMetadata(
            claim.instanceId(),
            null,
            request.client(),
            DEFAULT_REBALANCE_TIMEOUT_MS,
            List.of(),
            "",
            "");
    GroupValue.MemberMetadata metadata =
        updated(same == null || isComplete ? blank : same.metadata(), request);
    CurrentAssignment assignment = before == null ? CurrentAssignment.EMPTY : before.assignment();
    if (Collections.disjoint(owned, assignment.revoking())) {
      assignment = assignment.withoutRevoking();
    }
    int epoch = GroupMembership.nextEpoch(groupEpoch);
    var record =
        new GroupValue.ConsumerMember(metadata, epoch, epoch, ownedSince(assignment, epoch));
    requireAcceptable(before == null ? id : before.id(), record);
    if (before != null) {
      store.write(new GroupKey.Member(before.id()), null);
    }
    store.write(GroupKey.METADATA, new GroupValue.ConsumerMetadata(epoch));
    return subscribe(id, record);
  }

  /** The member that a joining one replaces: itself, or the last one with its instance id. */
  private @Nullable KafkaMember predecessor(String memberId, @Nullable String instanceId) {
    ConsumerGroupMember same = reconciler.find(memberId);
    KafkaMember ofInstance = byInstance.get(instanceId);
    if (same instanceof KafkaMember member && (ofInstance == null || ofInstance.equals(member))) {
      return member;
    }
    if (same != null) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST, "Another member has the id '" + memberId + "'");
    }
    if (ofInstance != null && !ofInstance.hasLeftStatically()) {
      throw new BrokerException(
          ErrorCode.UNRELEASED_INSTANCE_ID,
          "Member '%s' still has the group.instance.id '%s'"
              .formatted(ofInstance.id(), instanceId));
    }
    return ofInstance;
  }

  private KafkaMember validateAndUpdate(ConsumerGroupHeartbeat request) {
    MemberIdAndEpoch claim = request.claim();
    KafkaMember member = require(claim.memberId(), claim.instanceId());
    GroupValue.ConsumerMember previous = member.stored();
    Set<PartitionId> owned = request.owned();
    boolean missedResponse =
        claim.epoch() == previous.previousEpoch()
            && owned != null
            && previous.assignment().all().containsAll(owned);
    if (claim.epoch() != previous.epoch() && !missedResponse) {
      throw new BrokerException(
          ErrorCode.FENCED_MEMBER_EPOCH,
          "The member is in epoch %d, not %d; it must give up its partitions and join again"
              .formatted(previous.epoch(), claim.epoch()));
    }
    GroupValue.MemberMetadata metadata = updated(previous.metadata(), request);
    if (!metadata.equals(previous.metadata())) {
      var record =
          new GroupValue.ConsumerMember(
              metadata, previous.epoch(), previous.previousEpoch(), previous.assignment());
      requireAcceptable(member.id(), record);
      subscribe(member.id(), record);
    }
    return member;
  }

  private void requireAcceptable(String replacedId, GroupValue.ConsumerMember record) {
    subscriptions.requireUnfiltered(record.metadata().topics());
    long growthBytes = store.growthBytes(new GroupKey.Member(replacedId), record);
    store.quota().require(growthBytes, ErrorCode.GROUP_MAX_SIZE_REACHED);
  }

  private KafkaMember subscribe(String memberId, GroupValue.ConsumerMember record) {
    writeMember(memberId, record);
    KafkaMember member = requireNonNull(find(memberId));
    subscriptions.update(member);
    reconciler.reconcile();
    return member;
  }

  private void reconcile(
      KafkaMember member, int claimedEpoch, Predicate<Set<PartitionId>> hasStopped) {
    GroupValue.ConsumerMember previous = member.stored();
    boolean joining = claimedEpoch == ConsumerGroupHeartbeat.JOIN_EPOCH;
    int epoch = joining ? previous.epoch() : GroupMembership.nextEpoch(groupEpoch);
    CurrentAssignment next = reconciler.nextAssignment(member, hasStopped, epoch);
    if (joining || next.all().equals(previous.assignment().all())) {
      writeMember(
          member.id(),
          new GroupValue.ConsumerMember(
              previous.metadata(), previous.epoch(), previous.previousEpoch(), next));
    } else {
      // When the epoch wraps around, the epochs that the partitions were gained in restart too.
      CurrentAssignment adjusted = epoch < previous.epoch() ? ownedSince(next, epoch) : next;
      store.write(GroupKey.METADATA, new GroupValue.ConsumerMetadata(epoch));
      writeMember(
          member.id(),
          new GroupValue.ConsumerMember(previous.metadata(), epoch, claimedEpoch, adjusted));
    }
    member.onReconciled();
    reconciler.reconcile();
  }

  private void leaveByHeartbeat(KafkaMember member, int epoch) {
    if (epoch == ConsumerGroupHeartbeat.STATIC_LEAVE_EPOCH
        && member.metadata().instanceId() != null) {
      writeMember(
          member.id(),
          new GroupValue.ConsumerMember(member.metadata(), epoch, epoch, member.assignment()));
      member.session().renew(context.config().sessionTimeoutMs());
      reconcileAbsent(member);
      reconciler.reconcile();
    } else {
      removeAndReconcile(member.id());
    }
  }

  /**
   * Shortened so that heartbeats come just after a fast takeover is due, and not a whole interval
   * later.
   */
  private int intervalMs() {
    GroupCoordinatorConfig config = context.config();
    int defaultMs = config.fastTakeover() ? FAST_INTERVAL_MS : SLOW_INTERVAL_MS;
    int intervalMs = Math.min(defaultMs, config.sessionTimeoutMs() / 3);
    long nowMs = context.clock().monotonicMs();
    return takeoverDueMs + TAKEOVER_MARGIN_MS > nowMs
        ? (int) Math.min(intervalMs, Math.max(takeoverDueMs - nowMs, 0) + TAKEOVER_MARGIN_MS)
        : intervalMs;
  }

  private void writeMember(String memberId, GroupValue.ConsumerMember record) {
    KafkaMember member = find(memberId);
    if (member == null || !member.stored().equals(record)) {
      store.write(new GroupKey.Member(memberId), record);
    }
  }

  private @Nullable KafkaMember find(String memberId) {
    return reconciler.find(memberId) instanceof KafkaMember member ? member : null;
  }

  private void add(KafkaMember member) {
    reconciler.add(member);
    if (member.metadata().instanceId() != null) {
      byInstance.put(member.metadata().instanceId(), member);
    }
  }

  private void remove(KafkaMember member) {
    member.close();
    reconciler.remove(member);
    subscriptions.remove(member);
    byInstance.remove(member.metadata().instanceId(), member);
  }

  private static CurrentAssignment ownedSince(CurrentAssignment assignment, int epoch) {
    Map<PartitionId, Integer> since = new LinkedHashMap<>();
    assignment.all().forEach(partition -> since.put(partition, epoch));
    return new CurrentAssignment(since, assignment.revoking());
  }

  private static GroupValue.MemberMetadata updated(
      GroupValue.MemberMetadata previous, ConsumerGroupHeartbeat request) {
    List<String> topics = request.topics();
    return new GroupValue.MemberMetadata(
        previous.instanceId(),
        request.rackId() == null ? previous.rackId() : request.rackId(),
        previous.client(),
        requireNonNullElse(request.rebalanceTimeoutMs(), previous.rebalanceTimeoutMs()),
        topics == null ? previous.topics() : List.copyOf(new TreeSet<>(topics)),
        requireNonNullElse(request.pattern(), previous.pattern()),
        requireNonNullElse(request.assignor(), previous.assignor()));
  }
}
