package dev.millrace.group;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.group.api.Bytes;
import dev.millrace.group.api.Claim;
import dev.millrace.group.api.ClassicRequest.Heartbeat;
import dev.millrace.group.api.ClassicRequest.Join;
import dev.millrace.group.api.ClassicRequest.JoinAnswer;
import dev.millrace.group.api.ClassicRequest.JoinAnswer.Joined;
import dev.millrace.group.api.ClassicRequest.Offer;
import dev.millrace.group.api.ClassicRequest.Sync;
import dev.millrace.group.api.ClassicRequest.Synced;
import dev.millrace.group.api.ConnectionId;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A classic member that a test moves one call at a time. As leader it assigns each its own id. */
final class ClassicPeer {
  static final int SESSION_MS = 45_000;
  static final int REBALANCE_MS = 60_000;

  String id = "";
  String instanceId;
  String type = "consumer";
  List<Offer> offers = List.of(new Offer("range", subscription("t")));
  int sessionMs = SESSION_MS;
  int generation = -1;
  boolean idFirst;
  boolean canSkipAssignment = true;
  ConnectionId connection;
  Later<JoinAnswer> joining;
  Later<Synced> syncing;

  private final Rig rig;

  ClassicPeer(Rig rig) {
    this.rig = rig;
    connection = rig.connect();
  }

  /** Brings the members, the first of which leads, into one stable generation. */
  static void form(ClassicPeer... peers) {
    for (int count = 1; count <= peers.length; count++) {
      for (int i = count - 1; i >= 0; i--) {
        peers[i].join();
      }
      Arrays.stream(peers, 0, count).forEach(ClassicPeer::sync);
    }
  }

  static Bytes subscription(String topic) {
    byte[] name = topic.getBytes(UTF_8);
    return new Bytes(
        ByteBuffer.allocate(12 + name.length)
            .putShort((short) 0)
            .putInt(1)
            .putShort((short) name.length)
            .put(name)
            .putInt(-1)
            .array());
  }

  ClassicPeer named(String instance) {
    instanceId = instance;
    return this;
  }

  ClassicPeer speaking(String... protocols) {
    offers = Stream.of(protocols).map(name -> new Offer(name, subscription("t"))).toList();
    return this;
  }

  Claim claim() {
    return new Claim(id, instanceId, generation, connection);
  }

  ClassicPeer join() {
    joining = new Later<>();
    rig.coordinator.join(
        new Join(
            Rig.GROUP,
            claim(),
            Rig.CALLER,
            sessionMs,
            REBALANCE_MS,
            type,
            offers,
            idFirst,
            canSkipAssignment),
        joining);
    if (joining.isDone() && joining.get() instanceof JoinAnswer.RetryAs retry) {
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
    Map<String, Bytes> shares = new HashMap<>();
    joined()
        .peers()
        .forEach(peer -> shares.put(peer.memberId(), new Bytes(peer.memberId().getBytes(UTF_8))));
    syncing = new Later<>();
    rig.coordinator.sync(new Sync(Rig.GROUP, claim(), type, null, shares), syncing);
  }

  String share() {
    return new String(syncing.get().assignment().array(), UTF_8);
  }

  void heartbeat() {
    rig.coordinator.heartbeat(new Heartbeat(Rig.GROUP, claim()));
  }

  /** Keeps its session alive through the time given, and does nothing else. */
  void idle(long ms) {
    for (long left = ms; left > 0; left -= 3_000) {
      try {
        heartbeat();
      } catch (Refusal refusal) {
        assertThat(refusal.code()).isEqualTo(ErrorCode.REBALANCE_IN_PROGRESS);
      }
      rig.pass(Math.min(left, 3_000));
    }
  }

  void hangUp() {
    rig.coordinator.disconnected(connection, true);
    connection = rig.connect();
  }
}
