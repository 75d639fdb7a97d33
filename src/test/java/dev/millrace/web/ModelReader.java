package dev.millrace.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Maps;
import java.net.URLEncoder;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Flow;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** A reader of a view that applies what it is sent, and objects to what it should not be sent. */
abstract class ModelReader implements AutoCloseable {
  /** How much of its position a reader keeps. */
  enum Resume {
    TOKEN,
    OFFSETS_ONLY
  }

  /** Gives the node for each new connection. */
  final Supplier<TestHttpClient> http;

  final String topic;
  final TopicModel model;
  final TopicModel.Condition condition;
  final Random random;

  /** Each key that it holds, with its record. */
  private final Map<String, JsonNode> held = new TreeMap<>();

  /** A reader that resumes exactly is never told to let go of a key that it does not hold. */
  boolean isExact = true;

  int resets;

  ModelReader(Supplier<TestHttpClient> http, String topic, TopicModel model, Random random) {
    this.http = http;
    this.topic = topic;
    this.model = model;
    this.random = new Random(random.nextLong());
    condition = TopicModel.Condition.random(random);
  }

  /** Connects if need be, and takes some of what has come, or all of it if it is eager. */
  abstract void step(boolean isEager);

  /** Drops the connection, with whatever is on its way. */
  @Override
  public abstract void close();

  /**
   * Does what the docs ask after a restore. Returns false if this kind of reader must begin anew.
   */
  boolean survivesRestore() {
    return true;
  }

  Map<String, Integer> state() {
    return Maps.transformValues(held, record -> record.at("/value/serial").asInt());
  }

  void apply(JsonNode record) {
    String key = record.get("key").asText();
    Integer serial = record.has("value") ? record.at("/value/serial").asInt() : null;
    assertThat(model.hasEverShown(condition, key, serial))
        .as("%s may see %s", this, record)
        .isTrue();
    if (serial != null) {
      held.put(key, record);
    } else if (held.remove(key) == null) {
      assertThat(isExact && !model.hasExpiredSplitKey(key))
          .as("%s is sent %s and does not hold it", this, record)
          .isFalse();
    }
    if (record.has("retracted")) {
      assertThat(record.fieldNames())
          .toIterable()
          .containsExactly("partition", "offset", "timestamp", "key", "retracted");
    }
  }

  void reset(Predicate<Integer> isPartition) {
    resets++;
    forget(isPartition);
  }

  void forget(Predicate<Integer> isPartition) {
    held.values().removeIf(record -> isPartition.test(record.get("partition").asInt()));
  }

  String encodedFilter() {
    return "filter=" + URLEncoder.encode(condition.source(), UTF_8);
  }

  /** Subscribes with a little credit, so that the reader is often behind. */
  TestWebSocketClient subscribe(Map<String, Object> fields) {
    ObjectNode request = new ObjectMapper().valueToTree(fields);
    request.put("op", "subscribe").put("id", "s").put("topic", topic);
    request.put("filter", condition.source()).put("credit", random.nextInt(5));
    return new TestWebSocketClient(http.get().port()).sendText(request.toString());
  }

  @Override
  public String toString() {
    return getClass().getSimpleName() + " of " + topic + " with `" + condition.source() + "`";
  }

  static final class OnSocket extends ModelReader {
    private final Resume resume;
    private final Map<String, Long> offsets = new HashMap<>();
    private TestWebSocketClient client;
    private String token;

    OnSocket(
        Supplier<TestHttpClient> http,
        String topic,
        TopicModel model,
        Random random,
        Resume resume) {
      super(http, topic, model, random);
      this.resume = resume;
    }

    @Override
    void step(boolean isEager) {
      if (client == null) {
        isExact &= token == null || resume == Resume.TOKEN;
        Object view = resume == Resume.TOKEN ? token : true;
        client =
            subscribe(
                Map.of(
                    "from", token == null ? "snapshot" : Map.of("offsets", offsets, "view", view)));
      }
      client.send("credit", "'records':%d", isEager ? 1000 : random.nextInt(8));
      for (JsonNode message : client.drain()) {
        String op = message.get("op").asText();
        assertThat(op).as("%s", message).isIn("subscribed", "records", "reset");
        if (op.equals("reset")) {
          reset(any -> true);
        }
        message.path("records").forEach(this::apply);
        message
            .path("offsets")
            .properties()
            .forEach(at -> offsets.put(at.getKey(), at.getValue().asLong()));
        if (message.has("next")) {
          offsets.put(message.get("partition").asText(), message.get("next").asLong());
        }
        token = message.has("view") ? message.get("view").asText() : token;
      }
    }

    @Override
    boolean survivesRestore() {
      return resume == Resume.TOKEN;
    }

    @Override
    public void close() {
      if (client != null) {
        client.close();
        client = null;
        // Retractions for retention come again if the token that follows them was lost.
        isExact &= !model.hasExpired();
      }
    }
  }

  static final class OnPages extends ModelReader {
    private final Resume resume;
    private String position = "from=snapshot";

    OnPages(
        Supplier<TestHttpClient> http,
        String topic,
        TopicModel model,
        Random random,
        Resume resume) {
      super(http, topic, model, random);
      this.resume = resume;
      isExact = resume == Resume.TOKEN;
    }

    @Override
    void step(boolean isEager) {
      for (int pages = 0; readPage(isEager ? 7 : 1 + random.nextInt(5)) && isEager; pages++) {
        assertThat(pages).as("the pages of %s", this).isLessThan(200);
      }
    }

    /** Returns whether there is more. */
    private boolean readPage(int limit) {
      JsonNode page =
          http.get()
              .get(
                  "/v1/topics/%s/records?%s&limit=%d&%s"
                      .formatted(topic, position, limit, encodedFilter()))
              .json(200);
      assertThat(page.get("records").size()).isLessThanOrEqualTo(limit);
      if (page.path("reset").asBoolean()) {
        reset(any -> true);
      }
      page.get("records").forEach(this::apply);
      position =
          "offsets=%s&view=%s"
              .formatted(
                  URLEncoder.encode(page.get("offsets").toString(), UTF_8),
                  resume == Resume.TOKEN ? page.get("view").asText() : "true");
      return page.get("more").asBoolean();
    }

    @Override
    boolean survivesRestore() {
      return resume == Resume.TOKEN;
    }

    @Override
    public void close() {}
  }

  /** Takes single events, so that it resumes from the middle of what the server has written. */
  static final class OnEvents extends ModelReader {
    private Queue<String> lines;
    private CompletableFuture<?> response;
    private final Map<String, String> event = new HashMap<>();
    private String lastId = "";

    OnEvents(Supplier<TestHttpClient> http, String topic, TopicModel model, Random random) {
      super(http, topic, model, random);
    }

    @Override
    void step(boolean isEager) {
      // As an EventSource does, when the client has picked a connection that a restart has closed.
      if (response != null && response.isCompletedExceptionally()) {
        close();
      }
      if (response == null) {
        Queue<String> received = new ConcurrentLinkedQueue<>();
        String path = "/v1/topics/" + topic + "/events?from=snapshot&" + encodedFilter();
        lines = received;
        event.clear();
        response =
            TestHttpClient.CLIENT.sendAsync(
                http.get().request("GET", path, null, "Last-Event-ID", lastId),
                BodyHandlers.fromLineSubscriber(collectInto(received)));
      }
      for (int left = isEager ? 10_000 : random.nextInt(40); left > 0 && !lines.isEmpty(); left--) {
        String[] field = lines.remove().split(": ", 2);
        if (field.length == 2) {
          event.put(field[0], field[1]);
        } else {
          dispatch();
        }
      }
    }

    private void dispatch() {
      assertThat(event.get("event")).as("%s", event).isIn(null, "reset");
      if (event.containsKey("event")) {
        reset(any -> true);
      } else if (event.containsKey("data")) {
        apply(TestJson.parse(event.get("data")));
      }
      lastId = event.getOrDefault("id", lastId);
      event.clear();
    }

    private static Flow.Subscriber<String> collectInto(Queue<String> received) {
      return new Flow.Subscriber<String>() {
        @Override
        public void onSubscribe(Flow.Subscription subscription) {
          subscription.request(Long.MAX_VALUE);
        }

        @Override
        public void onNext(String line) {
          received.add(line);
        }

        @Override
        public void onError(Throwable closed) {}

        @Override
        public void onComplete() {}
      };
    }

    @Override
    public void close() {
      if (response != null) {
        response.cancel(true);
        response = null;
        isExact &= !model.hasExpired();
      }
    }
  }

  /** Members that write to one store, and commit only now and then. */
  static final class InGroup extends ModelReader {
    private final TestWebSocketClient[] members;
    private final List<Map<String, Long>> processed = new ArrayList<>();
    private final String group = "group-" + UUID.randomUUID();

    InGroup(Supplier<TestHttpClient> http, String topic, TopicModel model, Random random) {
      super(http, topic, model, random);
      members = new TestWebSocketClient[1 + random.nextInt(3)];
      IntStream.range(0, members.length).forEach(unused -> processed.add(new HashMap<>()));
      isExact = false;
    }

    @Override
    boolean survivesRestore() {
      loseOffsets();
      return true;
    }

    private void loseOffsets() {
      close();
      TestHttpClient node = http.get();
      await()
          .pollDelay(Duration.ZERO)
          .pollInterval(Duration.ofMillis(5))
          .atMost(Duration.ofSeconds(20))
          .until(
              () -> node.call("DELETE", "/v1/groups/" + group, null).status(),
              status -> status == 204 || status == 404);
    }

    @Override
    void step(boolean isEager) {
      if (!isEager && random.nextInt(10) == 0) {
        loseOffsets();
        return;
      }
      for (int i = 0; i < members.length; i++) {
        if (members[i] == null) {
          members[i] = subscribe(Map.of("from", "snapshot", "group", group));
          processed.get(i).clear();
        }
        members[i].send("credit", "'records':%d", isEager ? 1000 : random.nextInt(8));
        List<JsonNode> messages = members[i].drain();
        // One that has been ended drops what it has not applied, since others have its partitions.
        boolean hasEnded = messages.stream().anyMatch(InGroup::isEnd);
        for (JsonNode message : hasEnded ? List.<JsonNode>of() : messages) {
          handle(members[i], processed.get(i), message);
        }
        if (hasEnded || (!isEager && random.nextInt(12) == 0)) {
          close(i);
        } else if (random.nextInt(3) == 0) {
          commit(members[i], "commit", processed.get(i));
        }
      }
    }

    private static boolean isEnd(JsonNode message) {
      String code = message.path("code").asText();
      assertThat(code).as("%s", message).isIn("", "not_owner", "unavailable", "bad_request");
      return !code.isEmpty() && !code.equals("not_owner");
    }

    private static Predicate<Integer> isIn(JsonNode partitions) {
      return index -> partitions.valueStream().anyMatch(each -> each.asInt() == index);
    }

    private void handle(TestWebSocketClient member, Map<String, Long> offsets, JsonNode message) {
      switch (message.get("op").asText()) {
        case "assigned" -> forget(isIn(message.path("fresh")));
        case "reset" -> reset(isIn(message.get("partitions")));
        case "revoke" -> commit(member, "release", offsets);
        case "records" -> {
          message.get("records").forEach(this::apply);
          offsets.put(message.get("partition").asText(), message.get("next").asLong());
        }
        default -> {}
      }
    }

    private static void commit(TestWebSocketClient member, String op, Map<String, Long> offsets) {
      member.send(op, "'offsets':%s", new ObjectMapper().valueToTree(offsets).toString());
      offsets.clear();
    }

    private void close(int member) {
      if (members[member] != null) {
        members[member].close();
        members[member] = null;
      }
    }

    @Override
    public void close() {
      IntStream.range(0, members.length).forEach(this::close);
    }
  }
}
