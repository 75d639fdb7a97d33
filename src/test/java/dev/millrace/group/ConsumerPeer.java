package dev.millrace.group;

import dev.millrace.group.api.Claim;
import dev.millrace.group.api.ConnectionId;
import dev.millrace.group.api.ConsumerHeartbeat;
import dev.millrace.group.api.ConsumerHeartbeat.Orders;
import dev.millrace.model.PartitionId;
import java.util.List;
import java.util.Set;

/** A broker-assigned Kafka consumer that a test moves one heartbeat at a time. */
final class ConsumerPeer {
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

  private final Rig rig;

  ConsumerPeer(Rig rig, String id, String... topics) {
    this.rig = rig;
    this.id = id;
    this.topics = List.of(topics);
    connection = rig.connect();
  }

  /** Sends heartbeats until nobody is told anything new. */
  static void settle(ConsumerPeer... peers) {
    boolean moved = true;
    while (moved) {
      moved = false;
      for (ConsumerPeer peer : peers) {
        int epoch = peer.epoch;
        Set<PartitionId> owned = peer.owned;
        peer.beat();
        moved |= peer.epoch != epoch || !peer.owned.equals(owned);
      }
    }
  }

  ConsumerPeer named(String instance) {
    instanceId = instance;
    return this;
  }

  Claim claim() {
    return new Claim(id, instanceId, epoch, connection);
  }

  /** A heartbeat with every field, whose answer the consumer does not act on. */
  Orders send() {
    return rig.coordinator.consumerHeartbeat(
        new ConsumerHeartbeat(
            Rig.GROUP, claim(), Rig.CALLER, null, REBALANCE_MS, topics, pattern, assignor, owned));
  }

  /** A heartbeat that says "as before". */
  Orders ping() {
    return rig.coordinator.consumerHeartbeat(
        new ConsumerHeartbeat(Rig.GROUP, claim(), Rig.CALLER, null, null, null, null, null, null));
  }

  ConsumerPeer beat() {
    Orders orders = send();
    epoch = orders.epoch();
    owned = orders.partitions();
    return this;
  }

  void leave(int leavingEpoch) {
    epoch = leavingEpoch;
    owned = Set.of();
    ping();
  }

  void hangUp() {
    rig.coordinator.disconnected(connection, true);
    connection = rig.connect();
  }

  List<Integer> indexes() {
    return owned.stream().map(PartitionId::index).sorted().toList();
  }
}
