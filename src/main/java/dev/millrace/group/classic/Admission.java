package dev.millrace.group.classic;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.coordinator.Reply;
import dev.millrace.group.api.Bytes;
import dev.millrace.group.api.ClassicRequest.Join;
import dev.millrace.group.api.ClassicRequest.JoinAnswer;
import dev.millrace.group.api.GroupState;
import dev.millrace.group.core.Ledger;
import dev.millrace.group.core.Roster;
import dev.millrace.group.core.Rules;
import dev.millrace.group.core.World;
import dev.millrace.group.store.Key;
import dev.millrace.group.store.Value;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import org.jspecify.annotations.Nullable;

/** Decides what a join means: a newcomer, a member joining again, or a static member's return. */
final class Admission {
  private final World world;
  private final Ledger ledger;
  private final Members members;
  private final Rebalance rebalance;

  Admission(World world, Ledger ledger, Members members, Rebalance rebalance) {
    this.world = world;
    this.ledger = ledger;
    this.members = members;
    this.rebalance = rebalance;
  }

  void join(Join request, Reply<JoinAnswer> reply) {
    requireSessionInRange(request.sessionTimeoutMs());
    String memberId = request.claim().memberId();
    String instanceId = request.claim().instanceId();
    if (memberId.isEmpty()) {
      Member predecessor = members.findInstance(instanceId);
      requireCompatible(request, predecessor);
      if (predecessor == null) {
        welcome(request, reply);
      } else {
        replace(predecessor, request, reply);
      }
    } else if (instanceId == null && rebalance.isInvited(memberId)) {
      requireCompatible(request, null);
      add(memberId, request, reply);
    } else {
      Member member = members.require(memberId, instanceId);
      requireCompatible(request, member);
      rejoin(member, request, reply);
    }
  }

  private void welcome(Join request, Reply<JoinAnswer> reply) {
    world.rules().requireSeat(members.size() + rebalance.invitations());
    String instanceId = request.claim().instanceId();
    String memberId = world.newMemberId(requireNonNullElse(instanceId, request.client().id()));
    if (instanceId == null && request.idFirst()) {
      rebalance.invite(memberId, request.claim().connection(), request.sessionTimeoutMs());
      reply.answer(new JoinAnswer.RetryAs(memberId));
    } else {
      add(memberId, request, reply);
    }
  }

  private void add(String memberId, Join request, Reply<JoinAnswer> reply) {
    Member member = store(memberId, recordOf(request, request.claim().instanceId(), Bytes.NONE));
    rebalance.endInvitation(memberId);
    awaitNextGeneration(member, request, reply);
  }

  private void rejoin(Member member, Join request, Reply<JoinAnswer> reply) {
    Value.ClassicMember before = member.stored();
    Value.ClassicMember after = recordOf(request, before.instanceId(), before.assignment());
    if (!after.equals(before)) {
      store(member.id(), after);
    }
    // A leader joins again when topics have changed; a follower, when it missed the answer.
    boolean leads = member.id().equals(rebalance.head().leaderId());
    boolean generationStands =
        rebalance.isIn(GroupState.COMPLETING_REBALANCE)
            || (rebalance.isIn(GroupState.STABLE) && !leads);
    if (generationStands && after.offers().equals(before.offers())) {
      member.heardOn(request.claim().connection());
      reply.answer(rebalance.generationFor(member));
    } else {
      awaitNextGeneration(member, request, reply);
    }
  }

  private void replace(Member old, Join request, Reply<JoinAnswer> reply) {
    String instanceId = requireNonNull(request.claim().instanceId());
    Value.ClassicMember record = recordOf(request, instanceId, old.stored().assignment());
    Key oldKey = new Key.Member(old.id());
    ledger.quota().require(ledger.growthBytes(oldKey, record), ErrorCode.GROUP_MAX_SIZE_REACHED);
    old.refuseWaiting(Roster.fencedInstance(instanceId));
    String memberId = world.newMemberId(instanceId);
    ledger.store(oldKey, null);
    ledger.store(new Key.Member(memberId), record);
    Member member = requireNonNull(members.find(memberId));
    String formerLeaderId = rebalance.head().leaderId();
    rebalance.succeed(old.id(), memberId);
    if (rebalance.isIn(GroupState.STABLE) && assignmentStillFits(old, member)) {
      // An older client that saw itself as the leader would assign, and be ignored.
      String leaderId = request.canSkipAssignment() ? rebalance.head().leaderId() : formerLeaderId;
      member.heardOn(request.claim().connection());
      reply.answer(rebalance.generationFor(member, leaderId, true));
    } else {
      awaitNextGeneration(member, request, reply);
    }
  }

  private boolean assignmentStillFits(Member old, Member member) {
    String protocol = rebalance.head().protocol();
    // A vote asks every member, which a rolling restart should not do once for each.
    return (old.protocols().equals(member.protocols()) || members.chooseProtocol().equals(protocol))
        && (!rebalance.head().protocolType().equals(ConsumerBytes.TYPE)
            || ConsumerBytes.topics(old.metadataFor(protocol))
                .equals(ConsumerBytes.topics(member.metadataFor(protocol))));
  }

  private void awaitNextGeneration(Member member, Join request, Reply<JoinAnswer> reply) {
    member.heardOn(request.claim().connection());
    member.awaitJoin(reply);
    rebalance.begin(request.protocolType());
  }

  private Member store(String memberId, Value.ClassicMember record) {
    Key key = new Key.Member(memberId);
    ledger.quota().require(ledger.growthBytes(key, record), ErrorCode.GROUP_MAX_SIZE_REACHED);
    ledger.store(key, record);
    return requireNonNull(members.find(memberId));
  }

  private static Value.ClassicMember recordOf(
      Join request, @Nullable String instanceId, Bytes assignment) {
    int sessionMs = request.sessionTimeoutMs();
    int rebalanceMs = request.rebalanceTimeoutMs() > 0 ? request.rebalanceTimeoutMs() : sessionMs;
    return new Value.ClassicMember(
        instanceId, request.client(), sessionMs, rebalanceMs, request.offers(), assignment);
  }

  private void requireSessionInRange(int timeoutMs) {
    Rules rules = world.rules();
    if (timeoutMs < rules.minSessionTimeoutMs() || timeoutMs > rules.maxSessionTimeoutMs()) {
      throw new Refusal(
          ErrorCode.INVALID_SESSION_TIMEOUT,
          "session.timeout.ms is %d, but must be from %d to %d"
              .formatted(timeoutMs, rules.minSessionTimeoutMs(), rules.maxSessionTimeoutMs()));
    }
  }

  private void requireCompatible(Join request, @Nullable Member replaced) {
    String type = request.protocolType();
    if (type.isEmpty() || request.offers().isEmpty()) {
      throw inconsistent("A member must name its protocol type and at least one protocol");
    }
    String groupType = rebalance.head().protocolType();
    if (!members.isEmpty() && !type.equals(groupType)) {
      throw inconsistent("The members' protocol type is '%s', not '%s'".formatted(groupType, type));
    }
    if (!members.canAgreeWith(request.offers(), replaced)) {
      throw inconsistent(
          "The member has no protocol in common with the others;"
              + " set the same partition.assignment.strategy on all");
    }
  }

  private static Refusal inconsistent(String message) {
    return new Refusal(ErrorCode.INCONSISTENT_GROUP_PROTOCOL, message);
  }
}
