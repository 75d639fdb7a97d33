package dev.millrace.group.consumer;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.coordinator.Responder;
import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.ConsumerGroupHeartbeat;
import dev.millrace.group.api.ConsumerGroupHeartbeat.HeartbeatResult;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.GroupProtocol;
import dev.millrace.group.api.GroupState;
import dev.millrace.group.api.GroupSummary;
import dev.millrace.group.api.MemberIdAndEpoch;
import dev.millrace.group.api.WebMemberClaim;
import dev.millrace.group.api.WebMemberRequest.CommitWebOffsets;
import dev.millrace.group.api.WebMemberRequest.JoinWebMember;
import dev.millrace.group.api.WebMemberRequest.PollAssignment;
import dev.millrace.group.api.WebMemberRequest.SetTopicUndivided;
import dev.millrace.group.api.WebMemberRequest.WebAssignment;
import dev.millrace.group.common.GroupContext;
import dev.millrace.group.common.GroupMembership;
import dev.millrace.group.common.GroupStore;
import dev.millrace.group.store.GroupKey;
import dev.millrace.group.store.GroupValue;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A group under the consumer protocol (KIP-848), whose partitions the broker assigns. Kafka
 * consumers and WebSocket members can share one.
 */
public final class ConsumerGroup implements GroupMembership {
  private static final String PROTOCOL_TYPE = "consumer";

  private final GroupContext context;
  private final GroupStore store;
  private final Function<PartitionId, OptionalLong> committed;
  private final TargetAssignment targets;
  private final RebalanceReconciler reconciler;
  private final SubscriptionResolver subscriptions;
  private final KafkaMembers kafkaMembers;

  /**
   * {@code resolvePattern} starts matching a pattern, whose topics come back through {@link
   * #onPatternResolved}.
   */
  public ConsumerGroup(
      GroupContext context,
      GroupStore store,
      Function<PartitionId, OptionalLong> committed,
      Consumer<String> resolvePattern) {
    this.context = context;
    this.store = store;
    this.committed = committed;
    targets = new TargetAssignment(context.catalog());
    reconciler = new RebalanceReconciler(targets);
    subscriptions = new SubscriptionResolver(context.catalog(), targets, resolvePattern);
    kafkaMembers = new KafkaMembers(context, store, reconciler, subscriptions);
  }

  @Override
  public void apply(GroupKey key, @Nullable GroupValue value) {
    kafkaMembers.apply(key, value);
  }

  @Override
  public void onLoaded() {
    reconciler.clearFreed();
    membersOf(KafkaMember.class).forEach(kafkaMembers::onLoaded);
    resubscribe();
  }

  public HeartbeatResult heartbeat(ConsumerGroupHeartbeat request) {
    return kafkaMembers.heartbeat(request);
  }

  /** Returns the new member's id. */
  public String joinWebMember(JoinWebMember request) {
    String id = "web-" + request.joinId();
    if (reconciler.find(id) != null) {
      return id;
    }
    if (context.catalog().partitionsOf(request.topicId()) == 0) {
      throw topicDeleted();
    }
    context.config().requireRoomForMember(reconciler.members().size());
    subscriptions.requireFilter(request.topicId(), request.filter());
    store.quota().require(bytesOf(request), ErrorCode.GROUP_MAX_SIZE_REACHED);
    store.quota().add(bytesOf(request));
    if (kafkaMembers.groupEpoch() == 0) {
      store.write(GroupKey.METADATA, new GroupValue.ConsumerMetadata(1));
    }

    reconciler.add(
        new WebMember(id, request, context, reconciler, committed, this::onLeaseExpired));
    subscriptions.addWebMember(id, request.topicId(), request.filter());
    reconciler.reconcile();
    return id;
  }

  public void pollAssignment(PollAssignment request, Responder<WebAssignment> responder) {
    requireWebMember(request.memberId()).poll(request.seenVersion(), responder);
  }

  public void setTopicUndivided(SetTopicUndivided request) {
    WebMember member = requireWebMember(request.memberId());
    UUID topicId = member.join().topicId();
    int held = member.assignment().withoutRevoking().all().size();
    if (request.isUndivided() || held == context.catalog().partitionsOf(topicId)) {
      targets.setUndivided(topicId, request.isUndivided());
      reconciler.reconcile();
    }
  }

  /** Returns the offsets to store. Throws unless the WebSocket member owns every partition. */
  public List<CommittedOffset> validateWebCommit(CommitWebOffsets request) {
    WebMember member = requireWebMember(request.memberId());
    List<CommittedOffset> checked = new ArrayList<>();
    request
        .offsets()
        .forEach(
            (index, offset) -> {
              if (!member.isNewCommit(request, index)) {
                return;
              }
              PartitionId partition = new PartitionId(member.join().topicId(), index);
              if (!member.hasOwnedSince(partition, request.assignmentEpoch())) {
                throw new BrokerException(
                    ErrorCode.FENCED_MEMBER_EPOCH, "This member does not hold partition " + index);
              }
              if (offset < 0) {
                throw new BrokerException(
                    ErrorCode.INVALID_REQUEST, "An offset cannot be " + offset);
              }
              checked.add(
                  new CommittedOffset(
                      partition, offset, -1, request.metadata().getOrDefault(index, "")));
            });
    return checked;
  }

  public boolean hasOwnedSince(WebMemberClaim claim, List<PartitionId> partitions) {
    return reconciler.find(claim.memberId()) instanceof WebMember member
        && partitions.stream()
            .allMatch(each -> member.hasOwnedSince(each, claim.assignmentEpoch()));
  }

  public void onWebCommitStored(CommitWebOffsets request) {
    requireWebMember(request.memberId()).onCommitStored(request);
  }

  @Override
  public void leave(String memberId, @Nullable String instanceId) {
    if (reconciler.find(memberId) instanceof WebMember member) {
      removeAndReconcile(member);
    } else {
      kafkaMembers.leave(memberId, instanceId);
    }
  }

  /** Topics have been created, grown or deleted. */
  public void onTopicsChanged() {
    for (WebMember member : membersOf(WebMember.class)) {
      if (context.catalog().partitionsOf(member.join().topicId()) == 0) {
        remove(member, topicDeleted());
      }
    }
    targets.addNewPartitions();
    subscriptions.resolvePatternsAgain();
    resubscribe();
  }

  public void onPatternResolved(String pattern, Set<UUID> topics) {
    if (subscriptions.onPatternResolved(pattern, topics)) {
      membersOf(KafkaMember.class).stream()
          .filter(member -> member.metadata().pattern().equals(pattern))
          .forEach(subscriptions::update);
      reconciler.reconcile();
    }
  }

  @Override
  public boolean isEmpty() {
    return reconciler.members().isEmpty();
  }

  /**
   * As in Kafka, a commit in the member's current epoch may name any partition, and one from an
   * earlier epoch only those that the member has owned ever since. But commits name topics, so a
   * member that still reads a deleted topic could put its offsets in a successor of that name.
   */
  @Override
  public void validateOffsetCommit(MemberIdAndEpoch claim, List<PartitionId> partitions) {
    if (claim.epoch() < 0 && isEmpty()) {
      return;
    }
    KafkaMember member = kafkaMembers.require(claim.memberId(), claim.instanceId());
    member.session().seenOn(claim.connection());
    int epoch = member.stored().epoch();
    boolean holdsDeletedTopic =
        member.assignment().ownedSince().keySet().stream()
            .anyMatch(each -> context.catalog().partitionsOf(each.topicId()) == 0);
    for (PartitionId partition : partitions) {
      Integer since = member.assignment().ownedSince().get(partition);
      boolean allowed =
          since == null
              ? claim.epoch() == epoch && !(holdsDeletedTopic && isAssigned(partition))
              : since <= claim.epoch() && claim.epoch() <= epoch;
      if (!allowed) {
        throw new BrokerException(
            ErrorCode.STALE_MEMBER_EPOCH,
            "The member has not held partition %d of %s since epoch %d"
                .formatted(
                    partition.index(),
                    context.catalog().nameOf(partition.topicId()),
                    claim.epoch()));
      }
    }
  }

  @Override
  public void validateOffsetFetch(MemberIdAndEpoch claim) {
    if (claim.epoch() < 0) {
      return;
    }
    KafkaMember member = kafkaMembers.require(claim.memberId(), null);
    member.session().seenOn(claim.connection());
    if (claim.epoch() != member.stored().epoch()) {
      throw new BrokerException(
          ErrorCode.STALE_MEMBER_EPOCH,
          "The member is in epoch %d, not %d".formatted(member.stored().epoch(), claim.epoch()));
    }
  }

  @Override
  public Predicate<UUID> topicsInUse() {
    return targets::hasSubscribers;
  }

  @Override
  public GroupSummary summary() {
    return new GroupSummary(
        store.groupId(),
        state(),
        GroupProtocol.CONSUMER,
        PROTOCOL_TYPE,
        reconciler.members().size());
  }

  @Override
  public GroupDescription describe(List<CommittedOffset> offsets) {
    return new GroupDescription(
        store.groupId(),
        state(),
        GroupProtocol.CONSUMER,
        PROTOCOL_TYPE,
        targets.assignor(),
        kafkaMembers.groupEpoch(),
        reconciler.members().stream().map(ConsumerGroupMember::describe).toList(),
        offsets);
  }

  private GroupState state() {
    if (isEmpty()) {
      return GroupState.EMPTY;
    }
    boolean reconciled = reconciler.members().stream().allMatch(reconciler::isReconciled);
    return reconciled ? GroupState.STABLE : GroupState.RECONCILING;
  }

  private boolean isAssigned(PartitionId partition) {
    return reconciler.isOwned(partition) || targets.ownerOf(partition) != null;
  }

  private void resubscribe() {
    membersOf(KafkaMember.class).forEach(subscriptions::update);
    reconciler.reconcile();
  }

  private void onLeaseExpired(WebMember member) {
    store.logFenced(member.id(), "its lease lapsed");
    removeAndReconcile(member);
  }

  private void removeAndReconcile(WebMember member) {
    remove(member, GroupMembership.unknownMember(member.id()));
    reconciler.reconcile();
  }

  private void remove(WebMember member, BrokerException error) {
    member.close(error);
    reconciler.remove(member);
    subscriptions.onWebMemberLeft(member.join().topicId());
    store.quota().add(-bytesOf(member.join()));
  }

  private WebMember requireWebMember(String memberId) {
    if (reconciler.find(memberId) instanceof WebMember member) {
      return member;
    }
    throw GroupMembership.unknownMember(memberId);
  }

  private <M extends ConsumerGroupMember> List<M> membersOf(Class<M> kind) {
    return reconciler.members().stream().filter(kind::isInstance).map(kind::cast).toList();
  }

  private static long bytesOf(JoinWebMember join) {
    return 4 * GroupStore.RECORD_OVERHEAD_BYTES
        + requireNonNullElse(join.name(), "").length()
        + requireNonNullElse(join.filter(), "").length();
  }

  private static BrokerException topicDeleted() {
    return new BrokerException(ErrorCode.UNKNOWN_TOPIC_ID, "The topic has been deleted");
  }
}
