package dev.millrace.group.classic;

import static java.util.Objects.requireNonNull;

import dev.millrace.coordinator.Reply;
import dev.millrace.group.api.Bytes;
import dev.millrace.group.api.ClassicRequest.JoinAnswer;
import dev.millrace.group.api.ClassicRequest.Offer;
import dev.millrace.group.api.ClassicRequest.Synced;
import dev.millrace.group.api.ConnectionId;
import dev.millrace.group.core.Roster;
import dev.millrace.group.core.Sessions.Session;
import dev.millrace.group.core.World;
import dev.millrace.group.store.Value;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A classic member: what is stored of it, its session, and the call that it is waiting on. */
final class Member {
  private final String id;
  private final Session session;
  private final Members peers;
  private final HeartbeatGap gap = new HeartbeatGap();
  private Value.ClassicMember stored;
  private @Nullable Reply<JoinAnswer> join;
  private @Nullable Reply<Synced> sync;

  Member(
      String id,
      Value.ClassicMember stored,
      Members peers,
      World world,
      Consumer<String> onExpiry) {
    this.id = id;
    this.stored = stored;
    this.peers = peers;
    boolean fast = world.rules().fastTakeover() && stored.instanceId() == null;
    HeartbeatGap observed = gap;
    session =
        world
            .sessions()
            .create(
                onExpiry,
                abandoned -> {
                  if (fast) {
                    abandoned.awaitReturn(observed.ms());
                  }
                });
  }

  String id() {
    return id;
  }

  Value.ClassicMember stored() {
    return stored;
  }

  void update(Value.ClassicMember changed) {
    stored = changed;
  }

  boolean isStatic() {
    return stored.instanceId() != null;
  }

  /** In order of preference. */
  List<String> protocols() {
    return stored.offers().stream().map(Offer::protocol).distinct().toList();
  }

  Bytes metadataFor(String protocol) {
    return stored.offers().stream()
        .filter(offer -> offer.protocol().equals(protocol))
        .map(Offer::metadata)
        .findFirst()
        .orElse(Bytes.NONE);
  }

  void heardOn(ConnectionId connection) {
    session.seenOn(connection);
    renew();
  }

  void heartbeat(long nowMs) {
    gap.beat(nowMs);
  }

  void renew() {
    if (join == null && sync == null) {
      session.renew(stored.sessionTimeoutMs());
    } else {
      session.suspend();
    }
  }

  boolean isJoining() {
    return join != null;
  }

  boolean isSyncing() {
    return sync != null;
  }

  void awaitJoin(Reply<JoinAnswer> reply) {
    refuseWaiting(rebalancing());
    gap.interrupt();
    setJoin(reply);
    renew();
  }

  void awaitSync(Reply<Synced> reply) {
    refuseWaiting(rebalancing());
    sync = reply;
    renew();
  }

  void answerJoin(JoinAnswer answer) {
    requireNonNull(join).answer(answer);
    setJoin(null);
    renew();
  }

  void answerSync(Synced answer) {
    requireNonNull(sync).answer(answer);
    sync = null;
    renew();
  }

  void refuseWaiting(Refusal why) {
    if (join != null) {
      join.refuse(why);
    }
    if (sync != null) {
      sync.refuse(why);
    }
    setJoin(null);
    sync = null;
    renew();
  }

  void end() {
    refuseWaiting(Roster.unknownMember(id));
    session.end();
  }

  private void setJoin(@Nullable Reply<JoinAnswer> reply) {
    join = reply;
    peers.noteJoining(this);
  }

  static Refusal rebalancing() {
    return new Refusal(ErrorCode.REBALANCE_IN_PROGRESS, "The group is rebalancing; join it again");
  }
}
