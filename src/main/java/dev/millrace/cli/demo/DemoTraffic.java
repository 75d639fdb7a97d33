package dev.millrace.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cli.common.Terminal;
import dev.millrace.client.ClientOptions;
import dev.millrace.client.MillraceClient;
import dev.millrace.client.NewRecord;
import dev.millrace.client.Place;
import dev.millrace.client.SubscribeOptions;
import dev.millrace.client.Subscription;
import dev.millrace.client.TopicOptions;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Replays the earthquakes over and over, and has a group read them. */
final class DemoTraffic implements AutoCloseable {
  static final String TOPIC = "quakes";
  static final String GROUP = "alerts";
  private static final int PARTITIONS = 3;

  /** The speed-up: a week takes 90 s, and keeps its lulls and bursts. */
  private static final long SPEED = 6720;

  /** Sent at once, so that the first page that is opened has something to show. */
  private static final int INITIAL_RECORDS = 200;

  private final Terminal terminal;
  private final List<JsonObject> quakes = new ArrayList<>();
  private final Vertx vertx =
      Vertx.vertx(
          new VertxOptions()
              .setEventLoopPoolSize(1)
              .setFileSystemOptions(
                  new FileSystemOptions()
                      .setClassPathResolvingEnabled(false)
                      .setFileCachingEnabled(false)));
  private @Nullable MillraceClient client;
  private volatile boolean closed;

  DemoTraffic(Terminal terminal) {
    this.terminal = terminal;
  }

  /** Blocks until records flow and every member has joined. */
  void start(String servers) throws IOException {
    try (InputStream file =
        Objects.requireNonNull(DemoTraffic.class.getResourceAsStream("/demo/earthquakes.jsonl"))) {
      new String(file.readAllBytes(), UTF_8).lines().map(JsonObject::new).forEach(quakes::add);
    }
    MillraceClient connected =
        MillraceClient.connect(vertx, new ClientOptions().setServers(servers).setName("demo"))
            .await();
    client = connected;
    var topic =
        new TopicOptions()
            .setPartitions(PARTITIONS)
            .putSetting("segment.bytes", String.valueOf(1 << 20))
            .putSetting("retention.bytes", String.valueOf(8 << 20));
    connected.topics().create(TOPIC, topic).await();
    Future.all(quakes.stream().limit(INITIAL_RECORDS).map(quake -> send(connected, quake)).toList())
        .await();
    replay(connected, INITIAL_RECORDS);
    // One member more than there are partitions, so that one is a standby.
    Future.all(
            IntStream.rangeClosed(1, PARTITIONS + 1)
                .mapToObj(number -> join(connected, number))
                .toList())
        .await();
  }

  @Override
  public void close() {
    closed = true;
    if (client != null) {
      client.close().await();
    }
    vertx.close().await();
  }

  private Future<Subscription> join(MillraceClient connected, int number) {
    String name = "worker-" + number;
    return connected
        .subscribe(TOPIC, new SubscribeOptions().setGroup(GROUP).setName(name))
        .onSuccess(
            member ->
                member
                    .handler(record -> {})
                    .exceptionHandler(e -> terminal.note(name + " has left: " + e.getMessage())));
  }

  /**
   * The next send is timed from this one, and also waits for this one's acknowledgement, so sends
   * cannot pile up.
   */
  private void replay(MillraceClient connected, int index) {
    if (closed) {
      return;
    }
    int next = (index + 1) % quakes.size();
    long gapMs = (quakes.get(next).getLong("time") - quakes.get(index).getLong("time")) / SPEED;
    Future.join(send(connected, quakes.get(index)), vertx.timer(Math.max(1, gapMs)))
        .onSuccess(sent -> replay(connected, next))
        .onFailure(e -> retry(connected, index, e));
  }

  private void retry(MillraceClient connected, int index, Throwable failure) {
    if (!closed) {
      terminal.note("An earthquake was not stored: " + failure.getMessage());
      vertx.setTimer(5000, unused -> replay(connected, index));
    }
  }

  private static Future<Place> send(MillraceClient connected, JsonObject quake) {
    return connected.send(TOPIC, NewRecord.of(quake).withKey(quake.getString("net")));
  }
}
