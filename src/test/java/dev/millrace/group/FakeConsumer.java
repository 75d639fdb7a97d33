package dev.millrace.group;

import dev.millrace.group.api.ConnectionId;
import dev.millrace.group.api.ConsumerGroupHeartbeat;
import dev.millrace.group.api.ConsumerGroupHeartbeat.HeartbeatResult;
import dev.millrace.group.api.MemberIdAndEpoch;
import dev.millrace.model.PartitionId;
import java.util.List;
import java.util.Set;

/** A consumer-protocol member that a test moves one heartbeat at a time. */
final class FakeConsumer {
  static final int REBALANCE_MS = 30_000;

  /** The epoch with which a member leaves. */
  static final int LEAVING = -1;

  final String id;
  String instanceId;
  List<String> topics;
  String pattern = "";
  String assignor;
  int epoch;
  ConnectionId connection;
  Set<PartitionId> owned = Set.of();

  private final GroupCoordinatorFixture fixture;

  FakeConsumer(GroupCoordinatorFixture fixture, String id, String... topics) {
    this.fixture = fixture;
    this.id = id;
    this.topics = List.of(topics);
    connection = fixture.connect();
  }

  /** Sends heartbeats until no assignment changes. */
  static void reconcile(FakeConsumer... members) {
    boolean moved = true;
    while (moved) {
      moved = false;
      for (FakeConsumer member : members) {
        int epoch = member.epoch;
        Set<PartitionId> owned = member.owned;
        member.heartbeat();
        moved |= member.epoch != epoch || !member.owned.equals(owned);
      }
    }
  }

  FakeConsumer named(String instance) {
    instanceId = instance;
    return this;
  }

  MemberIdAndEpoch claim() {
    return new MemberIdAndEpoch(id, instanceId, epoch, connection);
  }

  /** A heartbeat with every field, whose response the consumer ignores. */
  HeartbeatResult send() {
    return fixture.coordinator.consumerGroupHeartbeat(
        new ConsumerGroupHeartbeat(
            GroupCoordinatorFixture.GROUP,
            claim(),
            GroupCoordinatorFixture.CLIENT,
            null,
            REBALANCE_MS,
            topics,
            pattern,
            assignor,
            owned));
  }

  /** A heartbeat whose fields are all unchanged. */
  HeartbeatResult ping() {
    return fixture.coordinator.consumerGroupHeartbeat(
        new ConsumerGroupHeartbeat(
            GroupCoordinatorFixture.GROUP,
            claim(),
            GroupCoordinatorFixture.CLIENT,
            null,
            null,
            null,
            null,
            null,
            null));
  }

  FakeConsumer heartbeat() {
    HeartbeatResult result = send();
    epoch = result.epoch();
    owned = result.partitions();
    return this;
  }

  void leave(int leavingEpoch) {
    epoch = leavingEpoch;
    owned = Set.of();
    ping();
  }

  void disconnect() {
    fixture.coordinator.onConnectionClosed(connection, true);
    connection = fixture.connect();
  }

  List<Integer> indexes() {
    return owned.stream().map(PartitionId::index).sorted().toList();
  }
}
