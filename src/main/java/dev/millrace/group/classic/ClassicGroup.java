package dev.millrace.group.classic;

import dev.millrace.coordinator.Responder;
import dev.millrace.group.api.ClassicGroupRequest.JoinGroup;
import dev.millrace.group.api.ClassicGroupRequest.JoinGroupResult;
import dev.millrace.group.api.ClassicGroupRequest.SyncGroup;
import dev.millrace.group.api.ClassicGroupRequest.SyncGroupResult;
import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.GroupProtocol;
import dev.millrace.group.api.GroupState;
import dev.millrace.group.api.GroupSummary;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.group.api.MemberDescription.Detail;
import dev.millrace.group.api.MemberDescription.Kind;
import dev.millrace.group.api.MemberDescription.Role;
import dev.millrace.group.api.MemberIdAndEpoch;
import dev.millrace.group.api.OpaqueBytes;
import dev.millrace.group.common.GroupContext;
import dev.millrace.group.common.GroupMembership;
import dev.millrace.group.common.GroupStore;
import dev.millrace.group.store.GroupKey;
import dev.millrace.group.store.GroupValue;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A group under the classic protocol, whose leader assigns the work. The broker only relays the
 * members' bytes.
 */
public final class ClassicGroup implements GroupMembership {
  private final GroupContext context;
  private final GroupStore store;
  private final ClassicGroupMembers members = new ClassicGroupMembers();
  private final ClassicRebalance rebalance;
  private final JoinGroupHandler joinHandler;

  public ClassicGroup(GroupContext context, GroupStore store) {
    this.context = context;
    this.store = store;
    rebalance = new ClassicRebalance(context, store, members);
    joinHandler = new JoinGroupHandler(context, store, members, rebalance);
  }

  @Override
  public void apply(GroupKey key, @Nullable GroupValue value) {
    if (value instanceof GroupValue.ClassicMetadata metadata) {
      rebalance.apply(metadata);
    } else if (key instanceof GroupKey.Member id) {
      ClassicGroupMember member = members.find(id.id());
      if (value instanceof GroupValue.ClassicMember stored) {
        if (member == null) {
          members.add(
              new ClassicGroupMember(
                  id.id(),
                  stored,
                  members,
                  context,
                  reason -> rebalance.fence(List.of(id.id()), reason)));
        } else {
          members.update(member, stored);
        }
      } else if (member != null) {
        members.remove(member);
        member.close();
      }
    }
  }

  @Override
  public void onLoaded() {
    members.all().forEach(ClassicGroupMember::renewSession);
    rebalance.onLoaded();
  }

  public void join(JoinGroup request, Responder<JoinGroupResult> responder) {
    joinHandler.join(request, responder);
  }

  public void sync(SyncGroup request, Responder<SyncGroupResult> responder) {
    ClassicGroupMember member = requireCurrent(request.claim());
    GroupValue.ClassicMetadata metadata = rebalance.metadata();
    if (differs(request.protocolType(), metadata.protocolType())
        || differs(request.protocol(), metadata.protocol())) {
      throw new BrokerException(
          ErrorCode.INCONSISTENT_GROUP_PROTOCOL,
          "This generation speaks '%s' of type '%s'"
              .formatted(metadata.protocol(), metadata.protocolType()));
    }
    if (rebalance.isIn(GroupState.PREPARING_REBALANCE)) {
      throw ClassicGroupMember.rebalanceInProgress();
    }
    if (rebalance.isIn(GroupState.STABLE)) {
      responder.respond(rebalance.syncResultFor(member));
    } else if (member.id().equals(metadata.leaderId())) {
      requireRoomFor(request.assignments());
      member.awaitSync(responder);
      rebalance.assign(request.assignments());
    } else {
      member.awaitSync(responder);
    }
    rebalance.onSynced(member.id());
  }

  public void heartbeat(MemberIdAndEpoch claim) {
    requireCurrent(claim).heartbeat(context.clock().monotonicMs());
    if (rebalance.isIn(GroupState.PREPARING_REBALANCE)) {
      throw ClassicGroupMember.rebalanceInProgress();
    }
  }

  @Override
  public void leave(String memberId, @Nullable String instanceId) {
    if (rebalance.isPendingMember(memberId)) {
      rebalance.cancelPendingMember(memberId);
      return;
    }
    ClassicGroupMember named = memberId.isEmpty() ? members.findInstance(instanceId) : null;
    rebalance.removeMembers(
        List.of((named == null ? members.require(memberId, instanceId) : named).id()));
  }

  @Override
  public boolean isEmpty() {
    return members.isEmpty() && rebalance.pendingMemberCount() == 0;
  }

  /** During PreparingRebalance, members still own their partitions, and may commit. */
  @Override
  public void validateOffsetCommit(MemberIdAndEpoch claim, List<PartitionId> partitions) {
    if (claim.epoch() < 0 && members.isEmpty()) {
      return;
    }
    requireCurrent(claim);
    if (rebalance.isIn(GroupState.COMPLETING_REBALANCE)) {
      throw ClassicGroupMember.rebalanceInProgress();
    }
  }

  /** Allowed during a rebalance: the partitions' next owner waits for stable offsets. */
  @Override
  public void validateTxnOffsetCommit(MemberIdAndEpoch claim, List<PartitionId> partitions) {
    requireCurrent(claim);
  }

  @Override
  public void validateOffsetFetch(MemberIdAndEpoch claim) {
    // Classic members do not say who they are when they fetch.
  }

  /** Where the members' subscriptions cannot be read, every topic counts. */
  @Override
  public Predicate<UUID> topicsInUse() {
    Set<String> names = new HashSet<>();
    for (ClassicGroupMember member : members.all()) {
      Optional<Set<String>> topics =
          ConsumerProtocolReader.topics(member.stored().protocols().get(0).metadata());
      if (!hasConsumers() || topics.isEmpty()) {
        return topicId -> true;
      }
      names.addAll(topics.get());
    }
    return topicId -> names.contains(context.catalog().nameOf(topicId));
  }

  /** Whether the members are Kafka consumers, and not, say, Connect workers. */
  public boolean hasConsumers() {
    return rebalance.metadata().protocolType().equals(ConsumerProtocolReader.PROTOCOL_TYPE);
  }

  @Override
  public GroupSummary summary() {
    GroupValue.ClassicMetadata metadata = rebalance.metadata();
    return new GroupSummary(
        store.groupId(),
        metadata.state(),
        GroupProtocol.CLASSIC,
        metadata.protocolType(),
        members.size());
  }

  @Override
  public GroupDescription describe(List<CommittedOffset> offsets) {
    GroupValue.ClassicMetadata metadata = rebalance.metadata();
    return new GroupDescription(
        store.groupId(),
        metadata.state(),
        GroupProtocol.CLASSIC,
        metadata.protocolType(),
        rebalance.isIn(GroupState.STABLE) ? metadata.protocol() : "",
        metadata.generation(),
        members.all().stream().map(this::describe).toList(),
        offsets);
  }

  private MemberDescription describe(ClassicGroupMember member) {
    GroupValue.ClassicMember stored = member.stored();
    boolean stable = rebalance.isIn(GroupState.STABLE);
    OpaqueBytes metadata =
        stable ? member.metadataFor(rebalance.metadata().protocol()) : OpaqueBytes.NONE;
    OpaqueBytes assignment = stable ? stored.assignment() : OpaqueBytes.NONE;
    Optional<List<PartitionId>> partitions =
        hasConsumers()
            ? ConsumerProtocolReader.partitions(assignment, context.catalog())
            : Optional.empty();
    boolean idle = partitions.map(List::isEmpty).orElse(assignment.size() == 0);
    return new MemberDescription(
        member.id(),
        stored.instanceId(),
        Kind.CLASSIC,
        stored.client().id(),
        stored.client().host(),
        idle ? Role.STANDBY : Role.ACTIVE,
        partitions.orElse(List.of()),
        new Detail.Classic(metadata, assignment));
  }

  private ClassicGroupMember requireCurrent(MemberIdAndEpoch claim) {
    ClassicGroupMember member = members.require(claim.memberId(), claim.instanceId());
    int generation = rebalance.metadata().generation();
    if (claim.epoch() != generation) {
      throw new BrokerException(
          ErrorCode.ILLEGAL_GENERATION,
          "The group is in generation %d, not %d".formatted(generation, claim.epoch()));
    }
    member.onRequest(claim.connection());
    return member;
  }

  private void requireRoomFor(Map<String, OpaqueBytes> assignments) {
    long growthBytes = 0;
    for (ClassicGroupMember member : members.all()) {
      OpaqueBytes assignment = assignments.getOrDefault(member.id(), OpaqueBytes.NONE);
      growthBytes += assignment.size() - member.stored().assignment().size();
    }
    store.quota().require(growthBytes, ErrorCode.GROUP_MAX_SIZE_REACHED);
  }

  private static boolean differs(@Nullable String requested, String actual) {
    return requested != null && !requested.equals(actual);
  }
}
