package dev.millrace.group.assigned;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.coordinator.Reply;
import dev.millrace.group.api.Claim;
import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.ConsumerHeartbeat;
import dev.millrace.group.api.ConsumerHeartbeat.Orders;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.GroupProtocol;
import dev.millrace.group.api.GroupState;
import dev.millrace.group.api.GroupSummary;
import dev.millrace.group.api.WebClaim;
import dev.millrace.group.api.WebRequest.Enter;
import dev.millrace.group.api.WebRequest.News;
import dev.millrace.group.api.WebRequest.Poll;
import dev.millrace.group.api.WebRequest.Progress;
import dev.millrace.group.core.Ledger;
import dev.millrace.group.core.Roster;
import dev.millrace.group.core.World;
import dev.millrace.group.store.Key;
import dev.millrace.group.store.Value;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A group whose partitions the broker assigns. Kafka consumers and web members can share it. */
public final class AssignedGroup implements Roster {
  private static final String PROTOCOL_TYPE = "consumer";

  private final World world;
  private final Ledger ledger;
  private final Function<PartitionId, OptionalLong> committed;
  private final Targets targets;
  private final Handover handover;
  private final Subscriptions subscriptions;
  private final KafkaMembers kafka;

  /** {@code askForMatches} is given patterns, whose topics come back through {@link #matched}. */
  public AssignedGroup(
      World world,
      Ledger ledger,
      Function<PartitionId, OptionalLong> committed,
      Consumer<String> askForMatches) {
    this.world = world;
    this.ledger = ledger;
    this.committed = committed;
    targets = new Targets(world.catalog());
    handover = new Handover(targets);
    subscriptions = new Subscriptions(world.catalog(), targets, askForMatches);
    kafka = new KafkaMembers(world, ledger, handover, subscriptions);
  }

  @Override
  public void apply(Key key, @Nullable Value value) {
    kafka.apply(key, value);
  }

  @Override
  public void resume() {
    handover.forgetFreed();
    membersOf(KafkaMember.class).forEach(kafka::resume);
    resubscribe();
  }

  public Orders heartbeat(ConsumerHeartbeat request) {
    return kafka.heartbeat(request);
  }

  /** Returns the new member's id. */
  public String enter(Enter request) {
    String id = "web-" + request.ticket();
    if (handover.find(id) != null) {
      return id;
    }
    if (world.catalog().partitionsOf(request.topicId()) == 0) {
      throw topicGone();
    }
    world.rules().requireSeat(handover.members().size());
    subscriptions.requireFilter(request.topicId(), request.filter());
    ledger.quota().require(bytesOf(request), ErrorCode.GROUP_MAX_SIZE_REACHED);
    ledger.quota().add(bytesOf(request));
    if (kafka.groupEpoch() == 0) {
      ledger.store(Key.HEAD, new Value.AssignedHead(1));
    }

    handover.add(new WebMember(id, request, world, handover, committed, this::lapse));
    subscriptions.add(id, request.topicId(), request.filter());
    handover.settle();
    return id;
  }

  public void poll(Poll request, Reply<News> reply) {
    requireWeb(request.memberId()).poll(request.seenVersion(), reply);
  }

  /** The offsets as they would be stored. Refuses unless the web member holds every partition. */
  public List<CommittedOffset> checkProgress(Progress request) {
    WebMember member = requireWeb(request.memberId());
    List<CommittedOffset> checked = new ArrayList<>();
    request
        .offsets()
        .forEach(
            (index, offset) -> {
              if (!member.isNews(request, index)) {
                return;
              }
              PartitionId partition = new PartitionId(member.entry().topicId(), index);
              if (!member.holding().all().contains(partition)) {
                throw new Refusal(
                    ErrorCode.FENCED_MEMBER_EPOCH, "This member does not hold partition " + index);
              }
              if (offset < 0) {
                throw new Refusal(ErrorCode.INVALID_REQUEST, "An offset cannot be " + offset);
              }
              checked.add(CommittedOffset.plain(partition, offset));
            });
    return checked;
  }

  public boolean hasHeld(WebClaim claim, List<PartitionId> partitions) {
    return handover.find(claim.memberId()) instanceof WebMember member
        && partitions.stream().allMatch(each -> member.hasHeldSince(each, claim.decision()));
  }

  public void stored(Progress request) {
    requireWeb(request.memberId()).stored(request);
  }

  @Override
  public void leave(String memberId, @Nullable String instanceId) {
    if (handover.find(memberId) instanceof WebMember member) {
      dismiss(member);
    } else {
      kafka.leave(memberId, instanceId);
    }
  }

  /** Topics have been created, grown or deleted. */
  public void topicsChanged() {
    for (WebMember member : membersOf(WebMember.class)) {
      if (world.catalog().partitionsOf(member.entry().topicId()) == 0) {
        remove(member, topicGone());
      }
    }
    targets.noticeNewPartitions();
    subscriptions.searchAgain();
    resubscribe();
  }

  public void matched(String pattern, Set<UUID> topics) {
    if (subscriptions.found(pattern, topics)) {
      membersOf(KafkaMember.class).stream()
          .filter(member -> member.profile().pattern().equals(pattern))
          .forEach(subscriptions::update);
      handover.settle();
    }
  }

  @Override
  public boolean isEmpty() {
    return handover.members().isEmpty();
  }

  /**
   * A commit from an earlier epoch stands if the member has held the partitions ever since. Offsets
   * of topics that the group does not share out are any current member's to commit.
   */
  @Override
  public void checkCommit(Claim claim, List<PartitionId> partitions) {
    if (claim.epoch() < 0 && isEmpty()) {
      return;
    }
    KafkaMember member = kafka.require(claim.memberId(), claim.instanceId());
    member.session().seenOn(claim.connection());
    int epoch = member.stored().epoch();
    for (PartitionId partition : partitions) {
      Integer since = member.holding().since().get(partition);
      boolean allowed =
          since == null
              ? claim.epoch() == epoch && !isSharedOut(partition)
              : since <= claim.epoch() && claim.epoch() <= epoch;
      if (!allowed) {
        throw new Refusal(
            ErrorCode.STALE_MEMBER_EPOCH,
            "The member has not held partition %d of %s since epoch %d"
                .formatted(
                    partition.index(), world.catalog().nameOf(partition.topicId()), claim.epoch()));
      }
    }
  }

  @Override
  public void checkFetch(Claim claim) {
    if (claim.epoch() < 0) {
      return;
    }
    KafkaMember member = kafka.require(claim.memberId(), null);
    member.session().seenOn(claim.connection());
    if (claim.epoch() != member.stored().epoch()) {
      throw new Refusal(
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
        ledger.groupId(),
        state(),
        GroupProtocol.CONSUMER,
        PROTOCOL_TYPE,
        handover.members().size());
  }

  @Override
  public GroupDescription describe(List<CommittedOffset> offsets) {
    return new GroupDescription(
        ledger.groupId(),
        state(),
        GroupProtocol.CONSUMER,
        PROTOCOL_TYPE,
        targets.assignor(),
        kafka.groupEpoch(),
        handover.members().stream().map(Member::describe).toList(),
        offsets);
  }

  private GroupState state() {
    if (isEmpty()) {
      return GroupState.EMPTY;
    }
    boolean settled = handover.members().stream().allMatch(handover::isOnTarget);
    return settled ? GroupState.STABLE : GroupState.RECONCILING;
  }

  private boolean isSharedOut(PartitionId partition) {
    return handover.isHeld(partition) || targets.ownerOf(partition) != null;
  }

  private void resubscribe() {
    membersOf(KafkaMember.class).forEach(subscriptions::update);
    handover.settle();
  }

  private void lapse(WebMember member) {
    ledger.noteDropped(member.id(), "its lease lapsed");
    dismiss(member);
  }

  private void dismiss(WebMember member) {
    remove(member, Roster.unknownMember(member.id()));
    handover.settle();
  }

  private void remove(WebMember member, Refusal why) {
    member.end(why);
    handover.remove(member);
    subscriptions.left(member.entry().topicId());
    ledger.quota().add(-bytesOf(member.entry()));
  }

  private WebMember requireWeb(String memberId) {
    if (handover.find(memberId) instanceof WebMember member) {
      return member;
    }
    throw Roster.unknownMember(memberId);
  }

  private <M extends Member> List<M> membersOf(Class<M> kind) {
    return handover.members().stream().filter(kind::isInstance).map(kind::cast).toList();
  }

  private static long bytesOf(Enter entry) {
    return 4 * Ledger.ENTRY_BYTES
        + requireNonNullElse(entry.name(), "").length()
        + requireNonNullElse(entry.filter(), "").length();
  }

  private static Refusal topicGone() {
    return new Refusal(ErrorCode.UNKNOWN_TOPIC_ID, "The topic has been deleted");
  }
}
