package dev.millrace.group.classic;

import dev.millrace.coordinator.Reply;
import dev.millrace.group.api.Bytes;
import dev.millrace.group.api.Claim;
import dev.millrace.group.api.ClassicRequest.Join;
import dev.millrace.group.api.ClassicRequest.JoinAnswer;
import dev.millrace.group.api.ClassicRequest.Sync;
import dev.millrace.group.api.ClassicRequest.Synced;
import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.GroupProtocol;
import dev.millrace.group.api.GroupState;
import dev.millrace.group.api.GroupSummary;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.group.api.MemberDescription.Detail;
import dev.millrace.group.api.MemberDescription.Kind;
import dev.millrace.group.api.MemberDescription.Role;
import dev.millrace.group.core.Ledger;
import dev.millrace.group.core.Roster;
import dev.millrace.group.core.World;
import dev.millrace.group.store.Key;
import dev.millrace.group.store.Value;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A group whose leader assigns the work. The broker only carries the members' bytes. */
public final class ClassicGroup implements Roster {
  private final World world;
  private final Ledger ledger;
  private final Members members = new Members();
  private final Rebalance rebalance;
  private final Admission admission;

  public ClassicGroup(World world, Ledger ledger) {
    this.world = world;
    this.ledger = ledger;
    rebalance = new Rebalance(world, ledger, members);
    admission = new Admission(world, ledger, members, rebalance);
  }

  @Override
  public void apply(Key key, @Nullable Value value) {
    if (value instanceof Value.ClassicHead head) {
      rebalance.apply(head);
    } else if (key instanceof Key.Member id) {
      Member member = members.find(id.id());
      if (value instanceof Value.ClassicMember stored) {
        if (member == null) {
          members.add(
              new Member(
                  id.id(), stored, members, world, why -> rebalance.drop(List.of(id.id()), why)));
        } else {
          members.update(member, stored);
        }
      } else if (member != null) {
        members.remove(member);
        member.end();
      }
    }
  }

  @Override
  public void resume() {
    members.all().forEach(Member::renew);
    rebalance.resume();
  }

  public void join(Join request, Reply<JoinAnswer> reply) {
    admission.join(request, reply);
  }

  public void sync(Sync request, Reply<Synced> reply) {
    Member member = requireCurrent(request.claim());
    Value.ClassicHead head = rebalance.head();
    if (differs(request.protocolType(), head.protocolType())
        || differs(request.protocol(), head.protocol())) {
      throw new Refusal(
          ErrorCode.INCONSISTENT_GROUP_PROTOCOL,
          "This generation speaks '%s' of type '%s'"
              .formatted(head.protocol(), head.protocolType()));
    }
    if (rebalance.isIn(GroupState.PREPARING_REBALANCE)) {
      throw Member.rebalancing();
    }
    if (rebalance.isIn(GroupState.STABLE)) {
      reply.answer(rebalance.shareOf(member));
    } else if (member.id().equals(head.leaderId())) {
      requireRoomFor(request.assignments());
      member.awaitSync(reply);
      rebalance.assign(request.assignments());
    } else {
      member.awaitSync(reply);
    }
    rebalance.synced(member.id());
  }

  public void heartbeat(Claim claim) {
    requireCurrent(claim).heartbeat(world.clock().steadyMs());
    if (rebalance.isIn(GroupState.PREPARING_REBALANCE)) {
      throw Member.rebalancing();
    }
  }

  @Override
  public void leave(String memberId, @Nullable String instanceId) {
    if (rebalance.isInvited(memberId)) {
      rebalance.cancelInvitation(memberId);
      return;
    }
    Member named = memberId.isEmpty() ? members.findInstance(instanceId) : null;
    rebalance.expel(List.of((named == null ? members.require(memberId, instanceId) : named).id()));
  }

  @Override
  public boolean isEmpty() {
    return members.isEmpty() && rebalance.invitations() == 0;
  }

  /** While the group prepares to rebalance, members still hold their partitions, and may commit. */
  @Override
  public void checkCommit(Claim claim, List<PartitionId> partitions) {
    if (claim.epoch() < 0 && members.isEmpty()) {
      return;
    }
    requireCurrent(claim);
    if (rebalance.isIn(GroupState.COMPLETING_REBALANCE)) {
      throw Member.rebalancing();
    }
  }

  /** A rebalance is no obstacle: whoever gets the partitions waits for stable offsets. */
  @Override
  public void checkTransactionalCommit(Claim claim, List<PartitionId> partitions) {
    requireCurrent(claim);
  }

  @Override
  public void checkFetch(Claim claim) {
    // Classic members do not say who they are when they fetch.
  }

  /** Where the members' subscriptions cannot be read, every topic counts. */
  @Override
  public Predicate<UUID> topicsInUse() {
    Set<String> names = new HashSet<>();
    for (Member member : members.all()) {
      Optional<Set<String>> topics =
          ConsumerBytes.topics(member.stored().offers().get(0).metadata());
      if (!hasConsumers() || topics.isEmpty()) {
        return topicId -> true;
      }
      names.addAll(topics.get());
    }
    return topicId -> names.contains(world.catalog().nameOf(topicId));
  }

  /** Whether the members are Kafka consumers, and not, say, Connect workers. */
  public boolean hasConsumers() {
    return rebalance.head().protocolType().equals(ConsumerBytes.TYPE);
  }

  @Override
  public GroupSummary summary() {
    Value.ClassicHead head = rebalance.head();
    return new GroupSummary(
        ledger.groupId(), head.state(), GroupProtocol.CLASSIC, head.protocolType(), members.size());
  }

  @Override
  public GroupDescription describe(List<CommittedOffset> offsets) {
    Value.ClassicHead head = rebalance.head();
    return new GroupDescription(
        ledger.groupId(),
        head.state(),
        GroupProtocol.CLASSIC,
        head.protocolType(),
        rebalance.isIn(GroupState.STABLE) ? head.protocol() : "",
        head.generation(),
        members.all().stream().map(this::describe).toList(),
        offsets);
  }

  private MemberDescription describe(Member member) {
    Value.ClassicMember stored = member.stored();
    boolean stable = rebalance.isIn(GroupState.STABLE);
    Bytes metadata = stable ? member.metadataFor(rebalance.head().protocol()) : Bytes.NONE;
    Bytes assignment = stable ? stored.assignment() : Bytes.NONE;
    Optional<List<PartitionId>> partitions =
        hasConsumers() ? ConsumerBytes.partitions(assignment, world.catalog()) : Optional.empty();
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

  private Member requireCurrent(Claim claim) {
    Member member = members.require(claim.memberId(), claim.instanceId());
    int generation = rebalance.head().generation();
    if (claim.epoch() != generation) {
      throw new Refusal(
          ErrorCode.ILLEGAL_GENERATION,
          "The group is in generation %d, not %d".formatted(generation, claim.epoch()));
    }
    member.heardOn(claim.connection());
    return member;
  }

  private void requireRoomFor(Map<String, Bytes> assignments) {
    long growthBytes = 0;
    for (Member member : members.all()) {
      Bytes assignment = assignments.getOrDefault(member.id(), Bytes.NONE);
      growthBytes += assignment.size() - member.stored().assignment().size();
    }
    ledger.quota().require(growthBytes, ErrorCode.GROUP_MAX_SIZE_REACHED);
  }

  private static boolean differs(@Nullable String said, String actual) {
    return said != null && !said.equals(actual);
  }
}
