package dev.millrace.group;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.group.api.ClassicGroupRequest.Heartbeat;
import dev.millrace.group.api.ClassicGroupRequest.JoinGroup;
import dev.millrace.group.api.ClassicGroupRequest.JoinGroupResult;
import dev.millrace.group.api.ClassicGroupRequest.JoinGroupResult.Joined;
import dev.millrace.group.api.ClassicGroupRequest.MemberProtocol;
import dev.millrace.group.api.ClassicGroupRequest.SyncGroup;
import dev.millrace.group.api.ClassicGroupRequest.SyncGroupResult;
import dev.millrace.group.api.ConnectionId;
import dev.millrace.group.api.MemberIdAndEpoch;
import dev.millrace.group.api.OpaqueBytes;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A classic member that a test moves one request at a time. As leader it assigns each its own id.
 */
final class FakeClassicMember {
  static final int SESSION_MS = 45_000;
  static final int REBALANCE_MS = 60_000;

  String id = "";
  String instanceId;
  String type = "consumer";
  List<MemberProtocol> protocols = List.of(new MemberProtocol("range", subscription("t")));
  int sessionMs = SESSION_MS;
  int generation = -1;
  boolean requireKnownMemberId;
  boolean canSkipAssignment = true;
  ConnectionId connection;
  CapturedResponse<JoinGroupResult> joining;
  CapturedResponse<SyncGroupResult> syncing;

  private final GroupCoordinatorFixture fixture;

  FakeClassicMember(GroupCoordinatorFixture fixture) {
    this.fixture = fixture;
    connection = fixture.connect();
  }

  /** Brings the members, the first of which leads, into one stable generation. */
  static void form(FakeClassicMember... members) {
    for (int count = 1; count <= members.length; count++) {
      for (int i = count - 1; i >= 0; i--) {
        members[i].join();
      }
      Arrays.stream(members, 0, count).forEach(FakeClassicMember::sync);
    }
  }

  static OpaqueBytes subscription(String topic) {
    byte[] name = topic.getBytes(UTF_8);
    return new OpaqueBytes(
        ByteBuffer.allocate(12 + name.length)
            .putShort((short) 0)
            .putInt(1)
            .putShort((short) name.length)
            .put(name)
            .putInt(-1)
            .array());
  }

  FakeClassicMember named(String instance) {
    instanceId = instance;
    return this;
  }

  FakeClassicMember supporting(String... names) {
    protocols = Stream.of(names).map(name -> new MemberProtocol(name, subscription("t"))).toList();
    return this;
  }

  MemberIdAndEpoch claim() {
    return new MemberIdAndEpoch(id, instanceId, generation, connection);
  }

  FakeClassicMember join() {
    joining = new CapturedResponse<>();
    fixture.coordinator.joinGroup(
        new JoinGroup(
            GroupCoordinatorFixture.GROUP,
            claim(),
            GroupCoordinatorFixture.CLIENT,
            sessionMs,
            REBALANCE_MS,
            type,
            protocols,
            requireKnownMemberId,
            canSkipAssignment),
        joining);
    if (joining.isDone() && joining.get() instanceof JoinGroupResult.MemberIdRequired retry) {
      id = retry.memberId();
    }
    return this;
  }

  Joined joined() {
    Joined joined = (Joined) joining.get();
    id = joined.memberId();
    generation = joined.generation();
    return joined;
  }

  void sync() {
    Map<String, OpaqueBytes> shares = new HashMap<>();
    joined()
        .members()
        .forEach(
            member ->
                shares.put(member.memberId(), new OpaqueBytes(member.memberId().getBytes(UTF_8))));
    syncing = new CapturedResponse<>();
    fixture.coordinator.syncGroup(
        new SyncGroup(GroupCoordinatorFixture.GROUP, claim(), type, null, shares), syncing);
  }

  String assignment() {
    return new String(syncing.get().assignment().array(), UTF_8);
  }

  void heartbeat() {
    fixture.coordinator.heartbeat(new Heartbeat(GroupCoordinatorFixture.GROUP, claim()));
  }

  /** Keeps its session alive through the time given, and does nothing else. */
  void idle(long ms) {
    for (long left = ms; left > 0; left -= 3_000) {
      try {
        heartbeat();
      } catch (BrokerException error) {
        assertThat(error.code()).isEqualTo(ErrorCode.REBALANCE_IN_PROGRESS);
      }
      fixture.advance(Math.min(left, 3_000));
    }
  }

  void disconnect() {
    fixture.coordinator.onConnectionClosed(connection, true);
    connection = fixture.connect();
  }
}
