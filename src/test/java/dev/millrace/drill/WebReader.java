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
  final Queue<StoredRecord> seen = new ConcurrentLinkedQueue<>();

  private final Queue<JsonNode> unexpected = new ConcurrentLinkedQueue<>();
  private final BlockingQueue<JsonNode> responses = new LinkedBlockingQueue<>();
  private final DrillWebSocket socket;
  private volatile List<Integer> held = List.of();

  private WebReader(RestClient node, String fields) {
    socket = new DrillWebSocket(node, this::onMessage);
    socket.send("subscribe", "'topic':'" + BackgroundClient.TOPIC + "'," + fields);
    assertThat(nextResponse()).as("the answer; %s", unexpected).isEqualTo("subscribed");
  }

  static WebReader fromEarliest(RestClient node) {
    return new WebReader(node, "'from':'earliest'");
  }

  static WebReader inGroup(RestClient node, String group) {
    return new WebReader(node, "'group':'" + group + "'");
  }

  /** Waits until the members hold each partition once, and each holds some. */
  static void awaitShared(WebReader... members) {
    NodeProcesses.eventually(
        members.length + " web member(s) share the partitions",
        () -> {
          List<Integer> all = new ArrayList<>();
          for (WebReader member : members) {
            assertThat(member.unexpected).isEmpty();
            assertThat(member.held).isNotEmpty();
            all.addAll(member.held);
          }
          assertThat(all).containsExactlyInAnyOrderElementsOf(BackgroundClient.partitions());
        });
  }

  List<Integer> held() {
    return held;
  }

  /** Gives "committed", or the code of the error. */
  String commit(int partition, long offset) {
    responses.clear(); // A release may have been refused while the coordinator moved.
    socket.send("commit", "'offsets':{'%d':%d}".formatted(partition, offset));
    return nextResponse();
  }

  /** It saw each of the records once, each partition's in order, and nothing else. */
  void awaitExactly(List<StoredRecord> log) {
    NodeProcesses.eventually(
        "a subscriber has read to the end",
        () ->
            assertThat(seen.size())
                .as("records; %s", unexpected)
                .isGreaterThanOrEqualTo(log.size()));
    assertThat(unexpected).isEmpty();
    assertThat(byPartition(List.copyOf(seen))).isEqualTo(byPartition(log));
  }

  @Override
  public void close() {
    socket.close();
  }

  private static List<StoredRecord> byPartition(List<StoredRecord> records) {
    return records.stream().sorted(Comparator.comparing(StoredRecord::partition)).toList();
  }

  private String nextResponse() {
    try {
      JsonNode response = responses.poll(30, SECONDS);
      assertThat(response).as("an answer; %s", unexpected).isNotNull();
      return response.get(response.has("code") ? "code" : "op").asText();
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  private void onMessage(JsonNode message) {
    switch (message.get("op").asText()) {
      case "records" ->
          message
              .get("records")
              .forEach(each -> seen.add(StoredRecord.of(each, each.path("text").asText())));
      case "assigned" -> {
        List<Integer> partitions = new ArrayList<>();
        message.get("partitions").forEach(each -> partitions.add(each.asInt()));
        held = partitions;
      }
      case "revoke" -> socket.send("release", "'offsets':{}");
      case "subscribed", "committed" -> responses.add(message);
      case "error" -> (message.path("ended").asBoolean() ? unexpected : responses).add(message);
      default -> unexpected.add(message);
    }
  }
}
