package dev.millrace.client.internal.view;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.client.MillraceException;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a snapshot and then its changes, and resumes on any broker after a failure. It blocks. Only
 * {@link #cancel} may be called by another thread.
 */
public final class ViewPoller implements AutoCloseable {
  /**
   * What one poll found.
   *
   * @param isReset forget all that came before: these records begin a new snapshot
   * @param isCaughtUp it has read all that existed when it last connected or was reset
   * @param outage why no broker serves the view just now
   */
  public record Update(
      boolean isReset,
      List<ViewRecord> records,
      boolean isCaughtUp,
      long unevaluated,
      @Nullable MillraceException outage) {}

  private final Connector connector;
  private final String topic;
  private final @Nullable String filter;
  private final boolean follow;
  private final CountDownLatch cancelled = new CountDownLatch(1);

  private volatile @Nullable BrokerConnection connection;
  private int failures;

  /**
   * Why a view that was opened could not be read at all. An open that succeeds is then no sign that
   * the outage is over.
   */
  private @Nullable MillraceException unreadable;

  private boolean awaitsFirstFetch;

  /** The position, which every response moves as a whole. Null before the first. */
  private @Nullable String topicId;

  private @Nullable String token;
  private final SortedMap<Integer, Long> offsets = new TreeMap<>();
  private final Map<Integer, Long> ends = new HashMap<>();

  /** Each connection counts from zero. */
  private long unevaluatedBefore;

  private long unevaluated;

  /** Without {@code follow}, it leaves out every change that came after the snapshot. */
  public ViewPoller(Connector connector, String topic, @Nullable String filter, boolean follow) {
    this.connector = connector;
    this.topic = topic;
    this.filter = filter;
    this.follow = follow;
  }

  /** Returns within a few seconds. Throws a {@link MillraceException} that no retry can mend. */
  public Update poll() {
    try {
      BrokerConnection open = connection;
      return open == null ? open() : fetch(open);
    } catch (IOException | MillraceException e) {
      MillraceException outage = Connector.requireRetryable(e);
      unreadable = awaitsFirstFetch ? outage : null;
      BrokerConnection failed = connection;
      connection = null;
      if (failed != null) {
        connector.abandon(failed);
      }
      backOff();
      return new Update(false, List.of(), false, unevaluated, outage);
    }
  }

  /** The offsets that are left until it has caught up. */
  public long offsetsLeft() {
    return ends.entrySet().stream()
        .mapToLong(end -> Math.max(0, end.getValue() - offsets.getOrDefault(end.getKey(), 0L)))
        .sum();
  }

  /** Makes the poll that is under way, or the next, throw {@code CLOSED}. */
  public void cancel() {
    cancelled.countDown();
    BrokerConnection open = connection;
    if (open != null) {
      open.wakeup();
    }
  }

  @Override
  public void close() {
    BrokerConnection open = connection;
    if (open != null) {
      open.close();
    }
  }

  private Update open() throws IOException {
    BrokerConnection opened = connector.connect(() -> cancelled.getCount() == 0);
    connection = opened;
    var request = new JsonObject().put("topic", topic).put("filter", filter);
    if (topicId != null) {
      List<Long> byPartition =
          IntStream.rangeClosed(0, offsets.lastKey())
              .mapToObj(partition -> offsets.getOrDefault(partition, 0L))
              .toList();
      request.put("topicId", topicId).put("view", token).put("offsets", new JsonArray(byPartition));
    }
    JsonObject start = opened.call(BrokerConnection.OPEN_VIEW, request);
    if (topicId == null) {
      startAt(start);
    } else if (follow) {
      read(start.getJsonObject("ends"), ends);
    }
    topicId = start.getString("topicId");
    token = start.getString("view");
    unevaluatedBefore = unevaluated;
    awaitsFirstFetch = true;
    requestMore(opened);
    return unreadable == null
        ? update(false, List.of())
        : new Update(false, List.of(), false, unevaluated, unreadable);
  }

  private Update fetch(BrokerConnection open) throws IOException {
    Buffer response = open.receive();
    // Before parsing, so that the broker works on the next response meanwhile.
    requestMore(open);
    JsonArray messages = BrokerConnection.parse(response).getJsonArray("messages");
    failures = 0;
    awaitsFirstFetch = false;
    boolean isReset = false;
    List<ViewRecord> records = new ArrayList<>();
    for (int i = 0; i < messages.size(); i++) {
      JsonObject message = messages.getJsonObject(i);
      if (message.getString("op").equals("reset")) {
        isReset = true;
        records.clear();
        startAt(message);
      } else if (message.getString("op").equals("records")) {
        readRecords(message, records);
      }
      token = message.getString("view", token);
    }
    return update(isReset, records);
  }

  private void readRecords(JsonObject message, List<ViewRecord> into) {
    int partition = message.getInteger("partition");
    long end = follow ? Long.MAX_VALUE : ends.getOrDefault(partition, 0L);
    JsonArray records = message.getJsonArray("records", new JsonArray());
    boolean isWanted = offsets.getOrDefault(partition, 0L) < end;
    for (int i = 0; isWanted && i < records.size(); i++) {
      var record = new ViewRecord(topic, requireNonNull(topicId), records.getJsonObject(i));
      isWanted = record.partition() != partition || record.offset() < end;
      if (isWanted && (follow || record.hasValue())) {
        into.add(record);
      }
    }
    offsets.put(partition, message.getLong("next"));
    if (message.containsKey("unevaluated")) {
      unevaluated = unevaluatedBefore + message.getLong("unevaluated");
    }
  }

  private Update update(boolean isReset, List<ViewRecord> records) {
    return new Update(isReset, records, offsetsLeft() == 0, unevaluated, null);
  }

  private void startAt(JsonObject start) {
    read(start.getJsonObject("offsets"), offsets);
    read(start.getJsonObject("ends"), ends);
  }

  private void backOff() {
    try {
      var unused = cancelled.await(Connector.backoffMs(failures++), MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      cancel();
    }
  }

  private static void requestMore(BrokerConnection open) throws IOException {
    open.send(BrokerConnection.FETCH_VIEW, new JsonObject().put("waitMs", open.waitMs()));
  }

  private static void read(JsonObject json, Map<Integer, Long> into) {
    into.clear();
    json.fieldNames().forEach(name -> into.put(Integer.valueOf(name), json.getLong(name)));
  }
}
