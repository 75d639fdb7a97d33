package dev.millrace.group.classic;

import static java.util.Objects.requireNonNull;

import dev.millrace.coordinator.Responder;
import dev.millrace.group.api.ClassicGroupRequest.JoinGroupResult;
import dev.millrace.group.api.ClassicGroupRequest.MemberProtocol;
import dev.millrace.group.api.ClassicGroupRequest.SyncGroupResult;
import dev.millrace.group.api.ConnectionId;
import dev.millrace.group.api.OpaqueBytes;
import dev.millrace.group.common.GroupContext;
import dev.millrace.group.common.GroupMembership;
import dev.millrace.group.common.MemberSessions.Session;
import dev.millrace.group.store.GroupValue;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A classic member: its stored metadata, its session, and its pending JoinGroup or SyncGroup. */
final class ClassicGroupMember {
  private final String id;
  private final Session session;
  private final ClassicGroupMembers members;
  private final HeartbeatIntervalEstimator heartbeatInterval = new HeartbeatIntervalEstimator();
  private GroupValue.ClassicMember stored;
  private @Nullable Responder<JoinGroupResult> join;
  private @Nullable Responder<SyncGroupResult> sync;

  ClassicGroupMember(
      String id,
      GroupValue.ClassicMember stored,
      ClassicGroupMembers members,
      GroupContext context,
      Consumer<String> onExpiry) {
    this.id = id;
    this.stored = stored;
    this.members = members;
    boolean fastTakeover = context.config().fastTakeover() && stored.instanceId() == null;
    HeartbeatIntervalEstimator observed = heartbeatInterval;
    session =
        context
            .sessions()
            .create(
                onExpiry,
                disconnected -> {
                  if (fastTakeover) {
                    disconnected.awaitReconnect(observed.intervalMs());
                  }
                });
  }

  String id() {
    return id;
  }

  GroupValue.ClassicMember stored() {
    return stored;
  }

  void update(GroupValue.ClassicMember changed) {
    stored = changed;
  }

  boolean isStatic() {
    return stored.instanceId() != null;
  }

  /** In order of preference. */
  List<String> protocolNames() {
    return stored.protocols().stream().map(MemberProtocol::protocol).distinct().toList();
  }

  OpaqueBytes metadataFor(String protocol) {
    return stored.protocols().stream()
        .filter(candidate -> candidate.protocol().equals(protocol))
        .map(MemberProtocol::metadata)
        .findFirst()
        .orElse(OpaqueBytes.NONE);
  }

  void onRequest(ConnectionId connection) {
    session.seenOn(connection);
    renewSession();
  }

  void heartbeat(long nowMs) {
    heartbeatInterval.onHeartbeat(nowMs);
  }

  void renewSession() {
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

  void awaitJoin(Responder<JoinGroupResult> responder) {
    failPending(rebalanceInProgress());
    heartbeatInterval.onRebalance();
    setJoin(responder);
    renewSession();
  }

  void awaitSync(Responder<SyncGroupResult> responder) {
    failPending(rebalanceInProgress());
    sync = responder;
    renewSession();
  }

  void completeJoin(JoinGroupResult result) {
    requireNonNull(join).respond(result);
    setJoin(null);
    renewSession();
  }

  void completeSync(SyncGroupResult result) {
    requireNonNull(sync).respond(result);
    sync = null;
    renewSession();
  }

  void failPending(BrokerException error) {
    if (join != null) {
      join.fail(error);
    }
    if (sync != null) {
      sync.fail(error);
    }
    setJoin(null);
    sync = null;
    renewSession();
  }

  void close() {
    failPending(GroupMembership.unknownMember(id));
    session.close();
  }

  private void setJoin(@Nullable Responder<JoinGroupResult> responder) {
    join = responder;
    members.updateJoining(this);
  }

  static BrokerException rebalanceInProgress() {
    return new BrokerException(
        ErrorCode.REBALANCE_IN_PROGRESS, "The group is rebalancing; join it again");
  }
}
