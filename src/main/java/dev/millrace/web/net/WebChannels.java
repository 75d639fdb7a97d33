package dev.millrace.web.net;

import dev.millrace.bus.Loop;
import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.model.RateLimitedLog;
import dev.millrace.net.ConnectionLimit;
import dev.millrace.net.ConnectionPolicy;
import dev.millrace.tls.ChannelEncryption;
import io.netty.channel.Channel;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.net.impl.ConnectionBase;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.LoggerFactory;

/** Admits connections to one loop's share of the HTTP port, and bounds their memory. */
public final class WebChannels {
  private static final long TIMEOUT_CHECK_MS = 1000;
  private static final int DEFAULT_READ_BYTES = 64 << 10;
  private static final int SMALL_READ_BYTES = 512;

  private final RateLimitedLog warnings =
      new RateLimitedLog(LoggerFactory.getLogger(WebChannels.class));
  private final Loop loop;
  private final ConnectionLimit limit;
  private final ChannelEncryption encryption;
  private final Set<WebChannel> open = new HashSet<>();
  private final Set<WebChannel> evicted = new HashSet<>();
  private final EvictingMemoryBudget<WebChannel> inbound;
  private final EvictingMemoryBudget<WebChannel> outbound;

  public WebChannels(Loop loop, Config config, ConnectionPolicy connectionPolicy) {
    this.loop = loop;
    limit = connectionPolicy.limit();
    encryption = connectionPolicy.tls().forClients(config.httpUsesTls());
    long shareBytes = Runtime.getRuntime().maxMemory() / config.get(Settings.EVENT_LOOPS);
    // A buffer that grows by doubling can take twice the bytes received.
    inbound =
        new EvictingMemoryBudget<>(
            shareBytes / 16,
            slowest ->
                slowest.evict("its message had been in memory longest, and memory is short"));
    // Outbound buffers are direct memory, whose default limit equals the heap's.
    outbound =
        new EvictingMemoryBudget<>(
            shareBytes / 4, slowest -> slowest.evict("it was not reading, and memory is short"));
    loop.every(TIMEOUT_CHECK_MS, this::closeTimedOut);
  }

  /**
   * Adds TLS here, because Vert.x's own would hide a connection from the limit until after its
   * handshake.
   */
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
    return loop.monotonicMs();
  }

  EvictingMemoryBudget<WebChannel> inbound() {
    return inbound;
  }

  EvictingMemoryBudget<WebChannel> outbound() {
    return outbound;
  }

  void execute(Runnable task) {
    loop.execute(task);
  }

  /**
   * Reads are small during an eviction: the evicted connection frees its memory only after this
   * loop turn, in which hundreds of others could fill the heap.
   */
  int maxReadBytes() {
    return evicted.isEmpty() ? DEFAULT_READ_BYTES : SMALL_READ_BYTES;
  }

  void onEvicted(WebChannel channel, String message) {
    warnings.warn(message);
    if (open.contains(channel)) {
      evicted.add(channel);
    }
  }

  void onHandlerRemoved(WebChannel channel) {
    evicted.remove(channel);
  }

  void remove(WebChannel closed) {
    open.remove(closed);
    inbound.set(closed, 0);
    outbound.set(closed, 0);
  }

  private void closeTimedOut() {
    long nowMs = nowMs();
    List.copyOf(open).forEach(channel -> channel.closeIfTimedOut(nowMs));
  }
}
