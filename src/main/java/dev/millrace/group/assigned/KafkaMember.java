package dev.millrace.group.assigned;

import dev.millrace.coordinator.Alarms.Alarm;
import dev.millrace.group.api.ConsumerHeartbeat;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.group.api.MemberDescription.Kind;
import dev.millrace.group.core.Sessions.Session;
import dev.millrace.group.core.World;
import dev.millrace.group.store.Holding;
import dev.millrace.group.store.Value;
import dev.millrace.model.Principal;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A Kafka consumer. It cannot be called, so it takes its steps when it sends a heartbeat. */
final class KafkaMember implements Member {
  private final String id;
  private final KafkaMembers peers;
  private final Handover handover;
  private final Session session;
  private final Alarm revocation;
  private Value.AssignedMember stored;
  private boolean behind = true;

  /** Not stored: every heartbeat brings it. */
  private @Nullable Principal viewer;

  KafkaMember(
      String id, Value.AssignedMember stored, KafkaMembers peers, Handover handover, World world) {
    this.id = id;
    this.stored = stored;
    this.peers = peers;
    this.handover = handover;
    boolean fast = world.rules().fastTakeover() && stored.profile().instanceId() == null;
    session =
        world
            .sessions()
            .create(
                why -> peers.drop(id, why),
                abandoned -> {
                  if (fast) {
                    peers.awaitReturn(abandoned);
                  }
                });
    revocation =
        world.alarms().create(() -> peers.drop(id, "it did not give up partitions in time"));
  }

  @Override
  public String id() {
    return id;
  }

  @Override
  public Holding holding() {
    return stored.holding();
  }

  Value.AssignedMember stored() {
    return stored;
  }

  Value.Profile profile() {
    return stored.profile();
  }

  @Nullable Principal viewer() {
    return viewer;
  }

  /** Returns whether that may change what its pattern fits. */
  boolean seeAs(@Nullable Principal who) {
    boolean isNew = !Objects.equals(viewer, who);
    viewer = who;
    return isNew && !profile().pattern().isEmpty();
  }

  Session session() {
    return session;
  }

  boolean isAway() {
    return stored.epoch() == ConsumerHeartbeat.AWAY;
  }

  /** Whether it may have a step to take. */
  boolean isBehind() {
    return behind || holding().isRevoking();
  }

  void update(Value.AssignedMember changed) {
    if (!changed.holding().revoking().equals(holding().revoking())) {
      revocation.cancel();
    }
    handover.moved(this, holding(), changed.holding());
    stored = changed;
  }

  /** It has taken every step that it can, and has its rebalance timeout to finish revoking. */
  void caughtUp() {
    behind = false;
    watchRevocation();
  }

  void watchRevocation() {
    if (holding().isRevoking() && !revocation.isSet()) {
      revocation.setIn(profile().rebalanceTimeoutMs());
    }
  }

  @Override
  public void nudge() {
    behind = true;
    if (isAway()) {
      peers.stepWhileAway(this);
    }
  }

  void end() {
    session.end();
    revocation.cancel();
  }

  @Override
  public MemberDescription describe() {
    Value.Profile profile = profile();
    return new MemberDescription(
        id,
        profile.instanceId(),
        Kind.CONSUMER,
        profile.client().id(),
        profile.client().host(),
        handover.roleOf(this),
        Handover.sorted(holding().all()),
        handover.detailOf(
            this, stored.epoch(), profile.rackId(), profile.topics(), profile.pattern()));
  }
}
