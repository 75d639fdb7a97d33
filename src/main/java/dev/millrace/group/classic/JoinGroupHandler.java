package dev.millrace.group.classic;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.coordinator.Responder;
import dev.millrace.group.api.ClassicGroupRequest.JoinGroup;
import dev.millrace.group.api.ClassicGroupRequest.JoinGroupResult;
import dev.millrace.group.api.GroupState;
import dev.millrace.group.api.OpaqueBytes;
import dev.millrace.group.common.GroupContext;
import dev.millrace.group.common.GroupCoordinatorConfig;
import dev.millrace.group.common.GroupMembership;
import dev.millrace.group.common.GroupStore;
import dev.millrace.group.store.GroupKey;
import dev.millrace.group.store.GroupValue;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import org.jspecify.annotations.Nullable;

/**
 * Handles JoinGroup: from a new member, from a member that rejoins, or from a static member that
 * returns.
 */
final class JoinGroupHandler {
  private final GroupContext context;
  private final GroupStore store;
  private final ClassicGroupMembers members;
  private final ClassicRebalance rebalance;

  JoinGroupHandler(
      GroupContext context,
      GroupStore store,
      ClassicGroupMembers members,
      ClassicRebalance rebalance) {
    this.context = context;
    this.store = store;
    this.members = members;
    this.rebalance = rebalance;
  }

  void join(JoinGroup request, Responder<JoinGroupResult> responder) {
    requireSessionInRange(request.sessionTimeoutMs());
    String memberId = request.claim().memberId();
    String instanceId = request.claim().instanceId();
    if (memberId.isEmpty()) {
      ClassicGroupMember predecessor = members.findInstance(instanceId);
      requireCompatible(request, predecessor);
      if (predecessor == null) {
        joinNewMember(request, responder);
      } else {
        replaceStaticMember(predecessor, request, responder);
      }
    } else if (instanceId == null && rebalance.isPendingMember(memberId)) {
      requireCompatible(request, null);
      add(memberId, request, responder);
    } else {
      ClassicGroupMember member = members.require(memberId, instanceId);
      requireCompatible(request, member);
      rejoin(member, request, responder);
    }
  }

  private void joinNewMember(JoinGroup request, Responder<JoinGroupResult> responder) {
    context.config().requireRoomForMember(members.size() + rebalance.pendingMemberCount());
    String instanceId = request.claim().instanceId();
    String memberId = context.newMemberId(requireNonNullElse(instanceId, request.client().id()));
    if (instanceId == null && request.requireKnownMemberId()) {
      rebalance.addPendingMember(
          memberId, request.claim().connection(), request.sessionTimeoutMs());
      responder.respond(new JoinGroupResult.MemberIdRequired(memberId));
    } else {
      add(memberId, request, responder);
    }
  }

  private void add(String memberId, JoinGroup request, Responder<JoinGroupResult> responder) {
    ClassicGroupMember member =
        writeMember(memberId, recordOf(request, request.claim().instanceId(), OpaqueBytes.NONE));
    rebalance.removePendingMember(memberId);
    awaitNextGeneration(member, request, responder);
  }

  private void rejoin(
      ClassicGroupMember member, JoinGroup request, Responder<JoinGroupResult> responder) {
    GroupValue.ClassicMember before = member.stored();
    GroupValue.ClassicMember after = recordOf(request, before.instanceId(), before.assignment());
    if (!after.equals(before)) {
      writeMember(member.id(), after);
    }
    // A leader rejoins when topics have changed; a follower, when it missed the response.
    boolean leads = member.id().equals(rebalance.metadata().leaderId());
    boolean keepsGeneration =
        rebalance.isIn(GroupState.COMPLETING_REBALANCE)
            || (rebalance.isIn(GroupState.STABLE) && !leads);
    if (keepsGeneration && after.protocols().equals(before.protocols())) {
      member.onRequest(request.claim().connection());
      responder.respond(rebalance.joinResultFor(member));
    } else {
      awaitNextGeneration(member, request, responder);
    }
  }

  private void replaceStaticMember(
      ClassicGroupMember old, JoinGroup request, Responder<JoinGroupResult> responder) {
    String instanceId = requireNonNull(request.claim().instanceId());
    GroupValue.ClassicMember record = recordOf(request, instanceId, old.stored().assignment());
    GroupKey oldKey = new GroupKey.Member(old.id());
    store.quota().require(store.growthBytes(oldKey, record), ErrorCode.GROUP_MAX_SIZE_REACHED);
    old.failPending(GroupMembership.fencedInstance(instanceId));
    String memberId = context.newMemberId(instanceId);
    store.write(oldKey, null);
    store.write(new GroupKey.Member(memberId), record);
    ClassicGroupMember member = requireNonNull(members.find(memberId));
    String formerLeaderId = rebalance.metadata().leaderId();
    rebalance.replaceMemberId(old.id(), memberId);
    if (rebalance.isIn(GroupState.STABLE) && assignmentStillFits(old, member)) {
      // An older client that saw itself as the leader would assign, and be ignored.
      String leaderId =
          request.canSkipAssignment() ? rebalance.metadata().leaderId() : formerLeaderId;
      member.onRequest(request.claim().connection());
      responder.respond(rebalance.joinResultFor(member, leaderId, true));
    } else {
      awaitNextGeneration(member, request, responder);
    }
  }

  private boolean assignmentStillFits(ClassicGroupMember old, ClassicGroupMember member) {
    String protocol = rebalance.metadata().protocol();
    // Selecting a protocol visits every member, so a rolling restart avoids it where it can.
    return (old.protocolNames().equals(member.protocolNames())
            || members.selectProtocol().equals(protocol))
        && (!rebalance.metadata().protocolType().equals(ConsumerProtocolReader.PROTOCOL_TYPE)
            || ConsumerProtocolReader.topics(old.metadataFor(protocol))
                .equals(ConsumerProtocolReader.topics(member.metadataFor(protocol))));
  }

  private void awaitNextGeneration(
      ClassicGroupMember member, JoinGroup request, Responder<JoinGroupResult> responder) {
    member.onRequest(request.claim().connection());
    member.awaitJoin(responder);
    rebalance.prepare(request.protocolType());
  }

  private ClassicGroupMember writeMember(String memberId, GroupValue.ClassicMember record) {
    GroupKey key = new GroupKey.Member(memberId);
    store.quota().require(store.growthBytes(key, record), ErrorCode.GROUP_MAX_SIZE_REACHED);
    store.write(key, record);
    return requireNonNull(members.find(memberId));
  }

  private static GroupValue.ClassicMember recordOf(
      JoinGroup request, @Nullable String instanceId, OpaqueBytes assignment) {
    int sessionMs = request.sessionTimeoutMs();
    int rebalanceMs = request.rebalanceTimeoutMs() > 0 ? request.rebalanceTimeoutMs() : sessionMs;
    return new GroupValue.ClassicMember(
        instanceId, request.client(), sessionMs, rebalanceMs, request.protocols(), assignment);
  }

  private void requireSessionInRange(int timeoutMs) {
    GroupCoordinatorConfig config = context.config();
    if (timeoutMs < config.minSessionTimeoutMs() || timeoutMs > config.maxSessionTimeoutMs()) {
      throw new BrokerException(
          ErrorCode.INVALID_SESSION_TIMEOUT,
          "session.timeout.ms is %d, but must be from %d to %d"
              .formatted(timeoutMs, config.minSessionTimeoutMs(), config.maxSessionTimeoutMs()));
    }
  }

  private void requireCompatible(JoinGroup request, @Nullable ClassicGroupMember replaced) {
    String type = request.protocolType();
    if (type.isEmpty() || request.protocols().isEmpty()) {
      throw inconsistent("A member must name its protocol type and at least one protocol");
    }
    String groupType = rebalance.metadata().protocolType();
    if (!members.isEmpty() && !type.equals(groupType)) {
      throw inconsistent("The members' protocol type is '%s', not '%s'".formatted(groupType, type));
    }
    if (!members.supportsAnyOf(request.protocols(), replaced)) {
      throw inconsistent(
          "The member has no protocol in common with the others;"
              + " set the same partition.assignment.strategy on all");
    }
  }

  private static BrokerException inconsistent(String message) {
    return new BrokerException(ErrorCode.INCONSISTENT_GROUP_PROTOCOL, message);
  }
}
