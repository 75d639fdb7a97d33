package dev.millrace.web.net;

import dev.millrace.broker.ConnectionLimit;
import dev.millrace.broker.Doorway;
import dev.millrace.bus.Loop;
import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.model.Complaints;
import dev.millrace.tls.Encryption;
import io.netty.channel.Channel;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.net.impl.ConnectionBase;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.LoggerFactory;

/** Lets connections in to one loop's share of the HTTP port, and bounds what they hold. */
public final class WebChannels {
  private static final long SWEEP_MS = 1000;
  private static final int USUAL_READ_BYTES = 64 << 10;
  private static final int SMALL_READ_BYTES = 512;

  private final Complaints complaints = new Complaints(LoggerFactory.getLogger(WebChannels.class));
  private final Loop loop;
  private final ConnectionLimit limit;
  private final Encryption encryption;
  private final Set<WebChannel> open = new HashSet<>();
  private final Set<WebChannel> leaving = new HashSet<>();
  private final Holdings<WebChannel> unfinished;
  private final Holdings<WebChannel> unsent;

  public WebChannels(Loop loop, Config config, Doorway doorway) {
    this.loop = loop;
    limit = doorway.limit();
    encryption = doorway.tls().forClients(config.httpUsesTls());
    long shareBytes = Runtime.getRuntime().maxMemory() / config.get(Settings.EVENT_LOOPS);
    // A buffer that grows by doubling can take twice what has come.
    unfinished =
        new Holdings<>(
            shareBytes / 16,
            slowest ->
                slowest.evict("its message had been in memory longest, and memory is short"));
    // These are outside the heap, where Java allows as much again.
    unsent =
        new Holdings<>(
            shareBytes / 4, slowest -> slowest.evict("it was not reading, and memory is short"));
    loop.every(SWEEP_MS, this::sweep);
  }

  /** Vert.x's own TLS would hide a connection from the limit until it had shaken hands. */
  public void accept(HttpConnection connection) {
    Channel channel = channelOf(connection);
    if (limit.admit(channel)) {
      open.add(new WebChannel(this, channel));
      encryption.accept(channel);
    }
  }

  public static Channel channelOf(HttpConnection connection) {
    return ((ConnectionBase) connection).channel();
  }

  long nowMs() {
    return loop.steadyMs();
  }

  Holdings<WebChannel> unfinished() {
    return unfinished;
  }

  Holdings<WebChannel> unsent() {
    return unsent;
  }

  void later(Runnable task) {
    loop.execute(task);
  }

  /**
   * An evicted connection lets go of its memory only after this turn's reads, and hundreds of
   * others could fill the heap in those.
   */
  int maxReadBytes() {
    return leaving.isEmpty() ? USUAL_READ_BYTES : SMALL_READ_BYTES;
  }

  void noteEvicted(WebChannel channel, String message) {
    complaints.warn(message);
    if (open.contains(channel)) {
      leaving.add(channel);
    }
  }

  void noteGone(WebChannel channel) {
    leaving.remove(channel);
  }

  void remove(WebChannel closed) {
    open.remove(closed);
    unfinished.set(closed, 0);
    unsent.set(closed, 0);
  }

  private void sweep() {
    long nowMs = nowMs();
    List.copyOf(open).forEach(channel -> channel.closeIfLate(nowMs));
  }
}
