package dev.millrace.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData.TopicPartitions;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;

/**
 * As many members as partitions join one group at once. It has settled when each holds exactly one.
 * The first round of each kind warms the broker up.
 */
final class LargeGroup {
  private static final int HEARTBEAT_VERSION = 1;

  private LargeGroup() {}

  static void measure(Target target, int members) throws Exception {
    target.create("shared", members);
    for (String round : List.of("first", "second")) {
      Load.print("kafka_members." + round + "_s", kafkaMembers(target, "kafka-" + round, members));
      Load.print("web_members." + round + "_s", webMembers(target, "web-" + round, members));
      try (var classic = new ClassicMembers(target, "classic-" + round, "shared", members)) {
        Load.print("classic_members." + round + "_s", classic.form());
        Load.print("classic_rebalance." + round + "_s", classic.rebalance());
      }
    }
  }

  /** They speak the broker-assigned protocol, as often as the broker asks them to. */
  private static double kafkaMembers(Target target, String group, int count) throws IOException {
    List<KafkaMember> members = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      members.add(new KafkaMember(new RawCalls(target.tcpAddress()), group));
    }
    long start = System.nanoTime();
    while (!members.stream().allMatch(member -> member.held == 1)) {
      Load.waitUntil(members.stream().mapToLong(member -> member.dueNanos).min().orElseThrow());
      List<KafkaMember> due =
          members.stream().filter(member -> member.dueNanos <= System.nanoTime()).toList();
      for (KafkaMember member : due) member.calls.send(member.beat, HEARTBEAT_VERSION);
      for (KafkaMember member : due) member.hear();
    }
    double seconds = Load.secondsSince(start);
    for (KafkaMember member : members) member.calls.close();
    return seconds;
  }

  private static double webMembers(Target target, String group, int count) throws IOException {
    try (Selector selector = Selector.open()) {
      int[] held = new int[count];
      List<WebSocket> sockets = new ArrayList<>();
      for (int i = 0; i < count; i++) {
        int member = i;
        var socket = new WebSocket(target.httpAddress());
        sockets.add(socket);
        socket.readBy(
            selector,
            (bytes, from, to) -> {
              String text = new String(bytes, from, to - from, UTF_8);
              // Real members would each parse their list of ends on a machine of their own.
              if (text.startsWith("{\"op\":\"subscribed\"")) return;
              var message = new JsonObject(text);
              switch (message.getString("op")) {
                case "assigned" -> held[member] = message.getJsonArray("partitions").size();
                case "revoke" -> socket.send("{'op':'release','id':'s'}");
                case "error" -> throw new IOException(message.encode());
                default -> {}
              }
            });
        if (i % 500 == 0) {
          WebSocket.poll(selector, 1); // Pings must be answered.
        }
      }
      long start = System.nanoTime();
      for (WebSocket socket : sockets) {
        socket.send("{'op':'subscribe','id':'s','topic':'shared','group':'" + group + "'}");
      }
      while (!Arrays.stream(held).allMatch(partitions -> partitions == 1)) {
        WebSocket.poll(selector, 1000);
      }
      double seconds = Load.secondsSince(start);
      for (WebSocket socket : sockets) socket.close();
      return seconds;
    }
  }

  private static final class KafkaMember {
    final RawCalls calls;
    final ConsumerGroupHeartbeatRequestData beat;
    long dueNanos = System.nanoTime();
    int held;

    KafkaMember(RawCalls calls, String group) {
      this.calls = calls;
      beat =
          new ConsumerGroupHeartbeatRequestData()
              .setGroupId(group)
              .setMemberId(Uuid.randomUuid().toString())
              .setRebalanceTimeoutMs(60_000)
              .setSubscribedTopicNames(List.of("shared"))
              .setTopicPartitions(List.of());
    }

    /** Like Kafka's clients, it confirms a new assignment at once. */
    void hear() throws IOException {
      var answer = calls.receive(new ConsumerGroupHeartbeatResponseData(), HEARTBEAT_VERSION);
      Errors.forCode(answer.errorCode()).maybeThrow();
      beat.setMemberEpoch(answer.memberEpoch())
          .setSubscribedTopicNames(null)
          .setRebalanceTimeoutMs(-1);
      List<TopicPartitions> given =
          answer.assignment() == null
              ? beat.topicPartitions()
              : answer.assignment().topicPartitions().stream()
                  .map(
                      it ->
                          new TopicPartitions()
                              .setTopicId(it.topicId())
                              .setPartitions(it.partitions()))
                  .toList();
      long pauseMs = given.equals(beat.topicPartitions()) ? answer.heartbeatIntervalMs() : 0;
      dueNanos = System.nanoTime() + pauseMs * 1_000_000;
      beat.setTopicPartitions(given);
      held = given.stream().mapToInt(topic -> topic.partitions().size()).sum();
    }
  }
}
