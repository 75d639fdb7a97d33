package dev.millrace.group.classic;

import dev.millrace.coordinator.TimerQueue.Timer;
import dev.millrace.group.api.ClassicGroupRequest.JoinGroupResult.Joined;
import dev.millrace.group.api.ClassicGroupRequest.JoinedMember;
import dev.millrace.group.api.ClassicGroupRequest.SyncGroupResult;
import dev.millrace.group.api.ConnectionId;
import dev.millrace.group.api.GroupState;
import dev.millrace.group.api.OpaqueBytes;
import dev.millrace.group.common.GroupContext;
import dev.millrace.group.common.GroupMembership;
import dev.millrace.group.common.GroupStore;
import dev.millrace.group.common.MemberSessions.Session;
import dev.millrace.group.store.GroupKey;
import dev.millrace.group.store.GroupValue;
import dev.millrace.model.ErrorCode;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The classic protocol's rebalance, from one generation to the next: all members send JoinGroup,
 * then all send SyncGroup. Each phase has a deadline, so that a stalled member delays the rest for
 * a bounded time.
 */
final class ClassicRebalance {
  private static final long PENDING_MEMBER_BYTES = 1024;

  private final GroupContext context;
  private final GroupStore store;
  private final ClassicGroupMembers members;
  private final Timer joinDeadline;
  private final Timer syncDeadline;
  private final Timer initialDelay;

  /** Clients that got MEMBER_ID_REQUIRED with an id, and are expected to join with it. */
  private final Map<String, Session> pendingMembers = new HashMap<>();

  private final Set<String> awaitingSync = new LinkedHashSet<>();
  private GroupValue.ClassicMetadata metadata =
      new GroupValue.ClassicMetadata(0, GroupState.EMPTY, "", "", "");

  ClassicRebalance(GroupContext context, GroupStore store, ClassicGroupMembers members) {
    this.context = context;
    this.store = store;
    this.members = members;
    joinDeadline = context.timers().create(this::onJoinTimeout);
    syncDeadline =
        context.timers().create(() -> fence(List.copyOf(awaitingSync), "it did not sync in time"));
    initialDelay = context.timers().create(this::completeIfAllJoined);
  }

  GroupValue.ClassicMetadata metadata() {
    return metadata;
  }

  void apply(GroupValue.ClassicMetadata stored) {
    metadata = stored;
  }

  boolean isIn(GroupState state) {
    return metadata.state() == state;
  }

  /** Restarts the timeout of the phase that was under way before loading. */
  void onLoaded() {
    if (isIn(GroupState.PREPARING_REBALANCE)) {
      joinDeadline.schedule(members.maxRebalanceTimeoutMs());
    } else if (isIn(GroupState.COMPLETING_REBALANCE)) {
      awaitSyncs();
    }
  }

  int pendingMemberCount() {
    return pendingMembers.size();
  }

  boolean isPendingMember(String memberId) {
    return pendingMembers.containsKey(memberId);
  }

  void addPendingMember(String memberId, ConnectionId connection, int sessionTimeoutMs) {
    store.quota().require(PENDING_MEMBER_BYTES, ErrorCode.GROUP_MAX_SIZE_REACHED);
    store.quota().add(PENDING_MEMBER_BYTES);
    Session session =
        context
            .sessions()
            .create(
                reason -> cancelPendingMember(memberId),
                disconnected -> {
                  if (context.config().fastTakeover()) {
                    disconnected.awaitReconnect(0);
                  }
                });
    session.seenOn(connection);
    session.renew(sessionTimeoutMs);
    pendingMembers.put(memberId, session);
  }

  void cancelPendingMember(String memberId) {
    removePendingMember(memberId);
    completeIfAllJoined();
  }

  void removePendingMember(String memberId) {
    Session session = pendingMembers.remove(memberId);
    if (session != null) {
      session.close();
      store.quota().add(-PENDING_MEMBER_BYTES);
    }
  }

  /** Enters PreparingRebalance, unless the group is in that state already. */
  void prepare(String protocolType) {
    // Members that start together should land in the first generation together.
    int delayMs = context.config().initialRebalanceDelayMs();
    if (delayMs > 0 && (isIn(GroupState.EMPTY) || initialDelay.isScheduled())) {
      initialDelay.schedule(delayMs);
    }
    if (!isIn(GroupState.PREPARING_REBALANCE)) {
      awaitingSync.clear();
      syncDeadline.cancel();
      members.all().stream()
          .filter(ClassicGroupMember::isSyncing)
          .forEach(member -> member.failPending(ClassicGroupMember.rebalanceInProgress()));
      store.write(
          GroupKey.METADATA,
          new GroupValue.ClassicMetadata(
              metadata.generation(),
              GroupState.PREPARING_REBALANCE,
              protocolType,
              metadata.protocol(),
              metadata.leaderId()));
      joinDeadline.schedule(members.maxRebalanceTimeoutMs());
    }
    completeIfAllJoined();
  }

  void fence(List<String> memberIds, String reason) {
    memberIds.forEach(id -> store.logFenced(id, reason));
    removeMembers(memberIds);
  }

  void removeMembers(List<String> memberIds) {
    memberIds.forEach(id -> store.write(new GroupKey.Member(id), null));
    prepare(metadata.protocolType());
  }

  void onSynced(String memberId) {
    if (awaitingSync.remove(memberId) && awaitingSync.isEmpty()) {
      syncDeadline.cancel();
    }
  }

  /** A static member has returned under a new id, and the generation goes on. */
  void replaceMemberId(String oldId, String newId) {
    if (awaitingSync.remove(oldId)) {
      awaitingSync.add(newId);
    }
    if (metadata.leaderId().equals(oldId)) {
      store.write(GroupKey.METADATA, metadata.withLeader(newId));
    }
  }

  /** Stores the leader's assignment. A member that the leader left out gets nothing. */
  void assign(Map<String, OpaqueBytes> assignments) {
    for (ClassicGroupMember member : members.all()) {
      OpaqueBytes assignment = assignments.getOrDefault(member.id(), OpaqueBytes.NONE);
      if (!assignment.equals(member.stored().assignment())) {
        store.write(new GroupKey.Member(member.id()), member.stored().withAssignment(assignment));
      }
    }
    store.write(GroupKey.METADATA, metadata.withState(GroupState.STABLE));
    members.all().stream()
        .filter(ClassicGroupMember::isSyncing)
        .forEach(each -> each.completeSync(syncResultFor(each)));
  }

  SyncGroupResult syncResultFor(ClassicGroupMember member) {
    return new SyncGroupResult(
        metadata.protocolType(), metadata.protocol(), member.stored().assignment());
  }

  Joined joinResultFor(ClassicGroupMember member) {
    return joinResultFor(member, metadata.leaderId(), false);
  }

  Joined joinResultFor(ClassicGroupMember member, String leaderId, boolean skipAssignment) {
    boolean leads = member.id().equals(leaderId);
    return new Joined(
        metadata.generation(),
        metadata.protocolType(),
        metadata.protocol(),
        leaderId,
        member.id(),
        leads ? members.all().stream().map(this::asJoinedMember).toList() : List.of(),
        leads && skipAssignment);
  }

  private JoinedMember asJoinedMember(ClassicGroupMember member) {
    return new JoinedMember(
        member.id(), member.stored().instanceId(), member.metadataFor(metadata.protocol()));
  }

  private void completeIfAllJoined() {
    if (isIn(GroupState.PREPARING_REBALANCE)
        && (members.isEmpty() || (!initialDelay.isScheduled() && pendingMembers.isEmpty()))
        && members.areAllJoining()) {
      completeJoin();
    }
  }

  /**
   * Removes the members that have not rejoined. Static members stay for as long as their sessions
   * last.
   */
  private void onJoinTimeout() {
    for (ClassicGroupMember member : List.copyOf(members.all())) {
      if (!member.isJoining() && !member.isStatic()) {
        store.logFenced(member.id(), "it did not join again in time");
        store.write(new GroupKey.Member(member.id()), null);
      }
    }
    if (members.isEmpty() || members.all().stream().anyMatch(ClassicGroupMember::isJoining)) {
      completeJoin();
    } else {
      joinDeadline.schedule(members.maxRebalanceTimeoutMs());
    }
  }

  private void completeJoin() {
    joinDeadline.cancel();
    initialDelay.cancel();
    int generation = GroupMembership.nextEpoch(metadata.generation());
    String type = metadata.protocolType();
    if (members.isEmpty()) {
      store.write(
          GroupKey.METADATA,
          new GroupValue.ClassicMetadata(generation, GroupState.EMPTY, type, "", ""));
      return;
    }
    List<ClassicGroupMember> joining =
        members.all().stream().filter(ClassicGroupMember::isJoining).toList();
    ClassicGroupMember leader = members.find(metadata.leaderId());
    String leaderId = (leader != null && leader.isJoining() ? leader : joining.get(0)).id();
    store.write(
        GroupKey.METADATA,
        new GroupValue.ClassicMetadata(
            generation, GroupState.COMPLETING_REBALANCE, type, members.selectProtocol(), leaderId));
    joining.forEach(member -> member.completeJoin(joinResultFor(member)));
    joining.forEach(member -> awaitingSync.add(member.id()));
    syncDeadline.schedule(members.maxRebalanceTimeoutMs());
  }

  private void awaitSyncs() {
    members.all().forEach(member -> awaitingSync.add(member.id()));
    syncDeadline.schedule(members.maxRebalanceTimeoutMs());
  }
}
