package dev.millrace.drill;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** One subscription on one socket. It never subscribes again, so it must ride everything out. */
final class WebReader implements AutoCloseable {
  final Queue<Stored> seen = new ConcurrentLinkedQueue<>();

  private final Queue<JsonNode> surprises = new ConcurrentLinkedQueue<>();
  private final BlockingQueue<JsonNode> answers = new LinkedBlockingQueue<>();
  private final Socket socket;
  private volatile List<Integer> held = List.of();

  private WebReader(Rest node, String fields) {
    socket = new Socket(node, this::hear);
    socket.send("subscribe", "'topic':'" + Worker.TOPIC + "'," + fields);
    assertThat(nextAnswer()).as("the answer; %s", surprises).isEqualTo("subscribed");
  }

  static WebReader fromEarliest(Rest node) {
    return new WebReader(node, "'from':'earliest'");
  }

  static WebReader inGroup(Rest node, String group) {
    return new WebReader(node, "'group':'" + group + "'");
  }

  /** Waits until the members hold each partition once, and each holds some. */
  static void awaitShared(WebReader... members) {
    Nodes.eventually(
        members.length + " web member(s) share the partitions",
        () -> {
          List<Integer> all = new ArrayList<>();
          for (WebReader member : members) {
            assertThat(member.surprises).isEmpty();
            assertThat(member.held).isNotEmpty();
            all.addAll(member.held);
          }
          assertThat(all).containsExactlyInAnyOrderElementsOf(Worker.partitions());
        });
  }

  List<Integer> held() {
    return held;
  }

  /** Gives "committed", or the code of the error. */
  String commit(int partition, long offset) {
    answers.clear(); // A release may have been refused while the coordinator moved.
    socket.send("commit", "'offsets':{'%d':%d}".formatted(partition, offset));
    return nextAnswer();
  }

  /** It saw each of the records once, each partition's in order, and nothing else. */
  void awaitExactly(List<Stored> log) {
    Nodes.eventually(
        "a subscriber has read to the end",
        () ->
            assertThat(seen.size())
                .as("records; %s", surprises)
                .isGreaterThanOrEqualTo(log.size()));
    assertThat(surprises).isEmpty();
    assertThat(byPartition(List.copyOf(seen))).isEqualTo(byPartition(log));
  }

  @Override
  public void close() {
    socket.close();
  }

  private static List<Stored> byPartition(List<Stored> records) {
    return records.stream().sorted(Comparator.comparing(Stored::partition)).toList();
  }

  private String nextAnswer() {
    try {
      JsonNode answer = answers.poll(30, SECONDS);
      assertThat(answer).as("an answer; %s", surprises).isNotNull();
      return answer.get(answer.has("code") ? "code" : "op").asText();
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  private void hear(JsonNode message) {
    switch (message.get("op").asText()) {
      case "records" ->
          message
              .get("records")
              .forEach(each -> seen.add(Stored.of(each, each.path("text").asText())));
      case "assigned" -> {
        List<Integer> partitions = new ArrayList<>();
        message.get("partitions").forEach(each -> partitions.add(each.asInt()));
        held = partitions;
      }
      case "revoke" -> socket.send("release", "'offsets':{}");
      case "subscribed", "committed" -> answers.add(message);
      case "error" -> (message.path("ended").asBoolean() ? surprises : answers).add(message);
      default -> surprises.add(message);
    }
  }
}
