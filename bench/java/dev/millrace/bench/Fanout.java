package dev.millrace.bench;

import java.io.IOException;
import java.nio.channels.Selector;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.FutureTask;

/**
 * One producer, many WebSocket subscribers. Each must get its records once and in order: all of
 * them, or those that name it. What has not come 10 s after the last was due counts as not
 * delivered, and is not among the delays.
 */
final class Fanout {
  private static final long GRACE_NANOS = 10_000_000_000L;
  private static final int SOCKETS_BETWEEN_POLLS = 500;

  /** Deliveries by delay, in tenths of a millisecond. */
  private final long[] delays = new long[300_000];

  private final LiveServer server;
  private final Processes processes;
  private final boolean isToEveryone;
  private final int subscribers;
  private final Selector selector;
  private long roundStart;
  private long delivered;

  Fanout(LiveServer server, Processes processes, int subscribers, boolean isToEveryone)
      throws IOException {
    this.server = server;
    this.processes = processes;
    this.subscribers = subscribers;
    this.isToEveryone = isToEveryone;
    selector = Selector.open();
    for (int i = 0; i < subscribers; i++) {
      server.subscribe(user(i)).readBy(selector, new Subscriber(i));
      if (i % SOCKETS_BETWEEN_POLLS == 0) {
        WebSocket.poll(selector, 1); // Pings must be answered.
      }
    }
  }

  /** Reads a socket that only adds load. */
  void addBystander(WebSocket socket) throws IOException {
    socket.readBy(selector, (bytes, from, to) -> {});
  }

  void measure(String name, int rate, int warmUpSeconds, int seconds) throws Exception {
    round(rate, warmUpSeconds);
    double cpu = processes.cpuSeconds();
    long expected = round(rate, seconds);
    Load.print(
        name + (isToEveryone ? ".server_us_per_delivery" : ".server_us_per_record"),
        (processes.cpuSeconds() - cpu) * 1e6 / Math.max(delivered, 1));
    Load.print(name + ".delivered_share", (double) delivered / expected);
    Load.print(name + ".p50_ms", percentile(0.5));
    Load.print(name + ".p99_ms", percentile(0.99));
  }

  /** Returns how many deliveries were due. */
  private long round(int rate, int seconds) throws Exception {
    Arrays.fill(delays, 0);
    delivered = 0;
    roundStart = System.nanoTime();
    long expected = (long) seconds * rate * (isToEveryone ? subscribers : 1);
    var sending = new FutureTask<>(() -> send(rate, seconds));
    new Thread(sending).start();
    long deadline = roundStart + seconds * 1_000_000_000L + GRACE_NANOS;
    while (delivered < expected && System.nanoTime() < deadline) {
      WebSocket.poll(selector, 100);
    }
    sending.get();
    return expected;
  }

  /** A record holds when it was due and whom it is for, as {@code @TIME:SUBSCRIBER"}. */
  private int send(int rate, int seconds) throws IOException {
    var random = new Random(1);
    long due = roundStart;
    for (int i = 0; i < seconds * rate; i++) {
      due += 1_000_000_000 / rate;
      Load.waitUntil(due);
      int to = random.nextInt(subscribers);
      String fields =
          "\"due\":\"@"
              + due
              + ":"
              + to
              + "\","
              + (isToEveryone ? "" : "\"user\":\"" + user(to) + "\",");
      server.publish(user(to), Earthquakes.withFields(fields, i));
    }
    return seconds * rate;
  }

  private String user(int subscriber) {
    return isToEveryone ? LiveServer.EVERYONE : "u" + subscriber;
  }

  private double percentile(double share) {
    int bucket = 0;
    for (long below = delays[0]; below < delivered * share; ) below += delays[++bucket];
    return (bucket + 1) / 10.0;
  }

  /** Keeps its place between messages, since NATS may split a record over two. */
  private final class Subscriber implements WebSocket.Reader {
    private final int number;
    private long lastDue;
    private long due;
    private long digits = -1;

    Subscriber(int number) {
      this.number = number;
    }

    @Override
    public void onMessage(byte[] frame, int from, int to) {
      long now = System.nanoTime();
      for (int i = from; i < to; i++) {
        if (digits < 0) {
          while (i < to && frame[i] != '@') i++;
          if (i < to) digits = 0;
        } else if (frame[i] == ':') {
          due = digits;
          digits = 0;
        } else if (frame[i] == '"') {
          onRecord(digits, now);
          digits = -1;
        } else {
          digits = digits * 10 + frame[i] - '0';
        }
      }
    }

    private void onRecord(long recipient, long now) {
      if (due <= lastDue) throw new IllegalStateException("a record came twice or out of order");
      if (!isToEveryone && recipient != number)
        throw new IllegalStateException("a record went to the wrong subscriber");
      lastDue = due;
      if (due > roundStart) {
        delays[(int) Math.min((now - due) / 100_000, delays.length - 1)]++;
        delivered++;
      }
    }
  }
}
