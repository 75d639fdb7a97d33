package dev.millrace.group.classic;

import dev.millrace.coordinator.Alarms.Alarm;
import dev.millrace.group.api.Bytes;
import dev.millrace.group.api.ClassicRequest.JoinAnswer.Joined;
import dev.millrace.group.api.ClassicRequest.Peer;
import dev.millrace.group.api.ClassicRequest.Synced;
import dev.millrace.group.api.ConnectionId;
import dev.millrace.group.api.GroupState;
import dev.millrace.group.core.Ledger;
import dev.millrace.group.core.Roster;
import dev.millrace.group.core.Sessions.Session;
import dev.millrace.group.core.World;
import dev.millrace.group.store.Key;
import dev.millrace.group.store.Value;
import dev.millrace.model.ErrorCode;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Takes a classic group from one generation to the next: everyone joins, then everyone syncs. Each
 * step has a deadline, so that a member that stalls holds up the rest for a bounded time.
 */
final class Rebalance {
  private static final long INVITATION_BYTES = 1024;

  private final World world;
  private final Ledger ledger;
  private final Members members;
  private final Alarm joinDeadline;
  private final Alarm syncDeadline;
  private final Alarm gathering;

  /** Those that have been told their ids and are expected to join with them. */
  private final Map<String, Session> invited = new HashMap<>();

  private final Set<String> unsynced = new LinkedHashSet<>();
  private Value.ClassicHead head = new Value.ClassicHead(0, GroupState.EMPTY, "", "", "");

  Rebalance(World world, Ledger ledger, Members members) {
    this.world = world;
    this.ledger = ledger;
    this.members = members;
    joinDeadline = world.alarms().create(this::dropThoseNotJoining);
    syncDeadline =
        world.alarms().create(() -> drop(List.copyOf(unsynced), "it did not sync in time"));
    gathering = world.alarms().create(this::completeIfAllJoined);
  }

  Value.ClassicHead head() {
    return head;
  }

  void apply(Value.ClassicHead stored) {
    head = stored;
  }

  boolean isIn(GroupState state) {
    return head.state() == state;
  }

  /** Gives the step that was under way before loading its full time again. */
  void resume() {
    if (isIn(GroupState.PREPARING_REBALANCE)) {
      joinDeadline.setIn(members.longestRebalanceTimeoutMs());
    } else if (isIn(GroupState.COMPLETING_REBALANCE)) {
      awaitSyncs();
    }
  }

  int invitations() {
    return invited.size();
  }

  boolean isInvited(String memberId) {
    return invited.containsKey(memberId);
  }

  void invite(String memberId, ConnectionId connection, int sessionTimeoutMs) {
    ledger.quota().require(INVITATION_BYTES, ErrorCode.GROUP_MAX_SIZE_REACHED);
    ledger.quota().add(INVITATION_BYTES);
    Session session =
        world
            .sessions()
            .create(
                why -> cancelInvitation(memberId),
                abandoned -> {
                  if (world.rules().fastTakeover()) {
                    abandoned.awaitReturn(0);
                  }
                });
    session.seenOn(connection);
    session.renew(sessionTimeoutMs);
    invited.put(memberId, session);
  }

  void cancelInvitation(String memberId) {
    endInvitation(memberId);
    completeIfAllJoined();
  }

  void endInvitation(String memberId) {
    Session session = invited.remove(memberId);
    if (session != null) {
      session.end();
      ledger.quota().add(-INVITATION_BYTES);
    }
  }

  /** Has everyone join again, unless they are doing so already. */
  void begin(String protocolType) {
    // Members that start together should land in the first generation together.
    int delayMs = world.rules().initialRebalanceDelayMs();
    if (delayMs > 0 && (isIn(GroupState.EMPTY) || gathering.isSet())) {
      gathering.setIn(delayMs);
    }
    if (!isIn(GroupState.PREPARING_REBALANCE)) {
      unsynced.clear();
      syncDeadline.cancel();
      members.all().stream()
          .filter(Member::isSyncing)
          .forEach(member -> member.refuseWaiting(Member.rebalancing()));
      ledger.store(
          Key.HEAD,
          new Value.ClassicHead(
              head.generation(),
              GroupState.PREPARING_REBALANCE,
              protocolType,
              head.protocol(),
              head.leaderId()));
      joinDeadline.setIn(members.longestRebalanceTimeoutMs());
    }
    completeIfAllJoined();
  }

  void drop(List<String> memberIds, String why) {
    memberIds.forEach(id -> ledger.noteDropped(id, why));
    expel(memberIds);
  }

  void expel(List<String> memberIds) {
    memberIds.forEach(id -> ledger.store(new Key.Member(id), null));
    begin(head.protocolType());
  }

  void synced(String memberId) {
    if (unsynced.remove(memberId) && unsynced.isEmpty()) {
      syncDeadline.cancel();
    }
  }

  /** A static member has come back under a new id, and the generation goes on. */
  void succeed(String oldId, String newId) {
    if (unsynced.remove(oldId)) {
      unsynced.add(newId);
    }
    if (head.leaderId().equals(oldId)) {
      ledger.store(Key.HEAD, head.ledBy(newId));
    }
  }

  /** Stores the leader's decision. A member that it left out gets nothing. */
  void assign(Map<String, Bytes> assignments) {
    for (Member member : members.all()) {
      Bytes assignment = assignments.getOrDefault(member.id(), Bytes.NONE);
      if (!assignment.equals(member.stored().assignment())) {
        ledger.store(new Key.Member(member.id()), member.stored().with(assignment));
      }
    }
    ledger.store(Key.HEAD, head.in(GroupState.STABLE));
    members.all().stream()
        .filter(Member::isSyncing)
        .forEach(each -> each.answerSync(shareOf(each)));
  }

  Synced shareOf(Member member) {
    return new Synced(head.protocolType(), head.protocol(), member.stored().assignment());
  }

  Joined generationFor(Member member) {
    return generationFor(member, head.leaderId(), false);
  }

  Joined generationFor(Member member, String leaderId, boolean skipAssignment) {
    boolean leads = member.id().equals(leaderId);
    return new Joined(
        head.generation(),
        head.protocolType(),
        head.protocol(),
        leaderId,
        member.id(),
        leads ? members.all().stream().map(this::asPeer).toList() : List.of(),
        leads && skipAssignment);
  }

  private Peer asPeer(Member member) {
    return new Peer(member.id(), member.stored().instanceId(), member.metadataFor(head.protocol()));
  }

  private void completeIfAllJoined() {
    if (isIn(GroupState.PREPARING_REBALANCE)
        && (members.isEmpty() || (!gathering.isSet() && invited.isEmpty()))
        && members.areAllJoining()) {
      complete();
    }
  }

  /** Static members keep their places for as long as their sessions last. */
  private void dropThoseNotJoining() {
    for (Member member : List.copyOf(members.all())) {
      if (!member.isJoining() && !member.isStatic()) {
        ledger.noteDropped(member.id(), "it did not join again in time");
        ledger.store(new Key.Member(member.id()), null);
      }
    }
    if (members.isEmpty() || members.all().stream().anyMatch(Member::isJoining)) {
      complete();
    } else {
      joinDeadline.setIn(members.longestRebalanceTimeoutMs());
    }
  }

  private void complete() {
    joinDeadline.cancel();
    gathering.cancel();
    int generation = Roster.epochAfter(head.generation());
    String type = head.protocolType();
    if (members.isEmpty()) {
      ledger.store(Key.HEAD, new Value.ClassicHead(generation, GroupState.EMPTY, type, "", ""));
      return;
    }
    List<Member> joining = members.all().stream().filter(Member::isJoining).toList();
    Member leader = members.find(head.leaderId());
    String leaderId = (leader != null && leader.isJoining() ? leader : joining.get(0)).id();
    ledger.store(
        Key.HEAD,
        new Value.ClassicHead(
            generation, GroupState.COMPLETING_REBALANCE, type, members.chooseProtocol(), leaderId));
    joining.forEach(member -> member.answerJoin(generationFor(member)));
    joining.forEach(member -> unsynced.add(member.id()));
    syncDeadline.setIn(members.longestRebalanceTimeoutMs());
  }

  private void awaitSyncs() {
    members.all().forEach(member -> unsynced.add(member.id()));
    syncDeadline.setIn(members.longestRebalanceTimeoutMs());
  }
}
