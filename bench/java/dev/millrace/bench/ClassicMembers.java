package dev.millrace.bench;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Assignment;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Subscription;
import org.apache.kafka.clients.consumer.internals.ConsumerProtocol;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData.JoinGroupRequestProtocol;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData.SyncGroupRequestAssignment;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.utils.Utils;

/** Members that speak Kafka's classic protocol, each on a connection of its own. */
final class ClassicMembers implements AutoCloseable {
  private static final int JOIN_VERSION = 9;
  private static final int SYNC_VERSION = 5;
  private static final int HEARTBEAT_VERSION = 4;

  private record Member(RawCalls calls, JoinGroupRequestData join) {}

  private final String group;
  private final String topic;
  private final List<Member> members = new ArrayList<>();
  private int generation;
  private Member leader;

  ClassicMembers(Target target, String group, String topic, int count) throws IOException {
    this.group = group;
    this.topic = topic;
    byte[] subscription =
        Utils.toArray(ConsumerProtocol.serializeSubscription(new Subscription(List.of(topic))));
    for (int i = 0; i < count; i++) {
      var join =
          new JoinGroupRequestData()
              .setGroupId(group)
              .setSessionTimeoutMs(45_000)
              .setRebalanceTimeoutMs(60_000)
              .setProtocolType(ConsumerProtocol.PROTOCOL_TYPE);
      join.protocols()
          .add(new JoinGroupRequestProtocol().setName("range").setMetadata(subscription));
      members.add(new Member(new RawCalls(target.tcpAddress()), join));
    }
  }

  /**
   * The seconds until each holds one partition. They include the broker's wait for more members.
   */
  double form() throws IOException {
    long start = System.nanoTime();
    for (Member member : members) member.calls.send(member.join, JOIN_VERSION);
    for (Member member : members) {
      var answer = member.calls.receive(new JoinGroupResponseData(), JOIN_VERSION);
      expect(Errors.MEMBER_ID_REQUIRED, answer.errorCode());
      member.join.setMemberId(answer.memberId());
    }
    for (Member member : members) member.calls.send(member.join, JOIN_VERSION);
    sync();
    return Load.secondsSince(start);
  }

  /** The seconds for a new generation, without the wait for each member's next heartbeat. */
  double rebalance() throws IOException {
    long start = System.nanoTime();
    leader.calls.send(leader.join, JOIN_VERSION);
    List<Member> followers = members.stream().filter(it -> it.calls != leader.calls).toList();
    while (!followers.isEmpty()) {
      for (Member member : followers) member.calls.send(heartbeatOf(member), HEARTBEAT_VERSION);
      List<Member> unaware = new ArrayList<>();
      for (Member member : followers) {
        short code =
            member.calls.receive(new HeartbeatResponseData(), HEARTBEAT_VERSION).errorCode();
        if (code == Errors.NONE.code()) {
          unaware.add(member);
        } else {
          expect(Errors.REBALANCE_IN_PROGRESS, code);
          member.calls.send(member.join, JOIN_VERSION);
        }
      }
      followers = unaware;
    }
    sync();
    return Load.secondsSince(start);
  }

  @Override
  public void close() throws IOException {
    for (Member member : members) member.calls.close();
  }

  /** Takes the answers to everyone's joins. The leader then gives each member one partition. */
  private void sync() throws IOException {
    for (Member member : members) {
      var joined = member.calls.receive(new JoinGroupResponseData(), JOIN_VERSION);
      expect(Errors.NONE, joined.errorCode());
      generation = joined.generationId();
      if (joined.leader().equals(joined.memberId())) leader = member;
      var sync =
          new SyncGroupRequestData()
              .setGroupId(group)
              .setGenerationId(generation)
              .setMemberId(joined.memberId());
      for (var peer : joined.members()) {
        var share = new Assignment(List.of(new TopicPartition(topic, sync.assignments().size())));
        sync.assignments()
            .add(
                new SyncGroupRequestAssignment()
                    .setMemberId(peer.memberId())
                    .setAssignment(Utils.toArray(ConsumerProtocol.serializeAssignment(share))));
      }
      member.calls.send(sync, SYNC_VERSION);
    }
    for (Member member : members) {
      var synced = member.calls.receive(new SyncGroupResponseData(), SYNC_VERSION);
      expect(Errors.NONE, synced.errorCode());
      Assignment share =
          ConsumerProtocol.deserializeAssignment(ByteBuffer.wrap(synced.assignment()));
      if (share.partitions().size() != 1) throw new IOException("a member holds " + share);
    }
  }

  private HeartbeatRequestData heartbeatOf(Member member) {
    return new HeartbeatRequestData()
        .setGroupId(group)
        .setGenerationId(generation)
        .setMemberId(member.join.memberId());
  }

  private static void expect(Errors expected, short code) throws IOException {
    if (code != expected.code()) {
      throw new IOException("expected " + expected + ", not " + Errors.forCode(code));
    }
  }
}
