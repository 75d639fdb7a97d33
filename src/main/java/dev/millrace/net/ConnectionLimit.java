package dev.millrace.net;

import dev.millrace.config.Config;
import dev.millrace.config.Setting;
import dev.millrace.config.Settings;
import dev.millrace.model.RateLimitedLog;
import dev.millrace.security.AddressPrefix;
import io.netty.channel.Channel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;

/** Limits the connections to all of a node's client ports. Thread-safe. */
public final class ConnectionLimit {
  /**
   * Well above what an idle connection holds, so that connections leave the heap room to work in.
   */
  private static final int HEAP_BYTES_PER_CONNECTION = 24 << 10;

  /** For the jar, the cluster's connections and the like. */
  private static final int OTHER_FILES = 256;

  private final RateLimitedLog warnings =
      new RateLimitedLog(LoggerFactory.getLogger(ConnectionLimit.class));
  private final int maxTotal;
  private final int maxPerAddress;
  private final Map<AddressPrefix, Integer> byAddress = new HashMap<>();
  private final Set<Channel> serverChannels = ConcurrentHashMap.newKeySet();
  private int total;

  public ConnectionLimit(Config config) {
    maxTotal = config.get(Settings.CONNECTIONS_MAX).orElseGet(() -> defaultMax(config));
    maxPerAddress =
        config.get(Settings.CONNECTIONS_MAX_PER_ADDRESS).orElse(maxTotal - maxTotal / 10);
  }

  /** Counts the channel until it closes. Over a limit, closes the channel and returns false. */
  @SuppressWarnings("FutureReturnValueIgnored") // Closing cannot fail.
  public boolean admit(Channel channel) {
    serverChannels.add(channel.parent());
    if (channel.remoteAddress() instanceof InetSocketAddress from
        && tryAcquire(from.getAddress())) {
      channel.closeFuture().addListener(closed -> release(from.getAddress()));
      return true;
    }
    channel.close();
    return false;
  }

  /**
   * Blocks until the ports that clients have come through are closed. Vert.x would take a port's
   * event loops away first, and log a stack trace for each client that connects in between.
   */
  public void closeListeners() {
    serverChannels.forEach(port -> port.close().awaitUninterruptibly());
  }

  synchronized boolean tryAcquire(InetAddress address) {
    if (total >= maxTotal) {
      return refuse("%d connections are open".formatted(total), Settings.CONNECTIONS_MAX);
    }
    AddressPrefix prefix = AddressPrefix.of(address);
    int open = byAddress.getOrDefault(prefix, 0);
    if (open >= maxPerAddress) {
      return refuse(
          "%s has %d connections open".formatted(address.getHostAddress(), open),
          Settings.CONNECTIONS_MAX_PER_ADDRESS);
    }
    total++;
    byAddress.put(prefix, open + 1);
    return true;
  }

  synchronized void release(InetAddress address) {
    total--;
    byAddress.computeIfPresent(
        AddressPrefix.of(address), (unused, open) -> open == 1 ? null : open - 1);
  }

  private boolean refuse(String state, Setting<?> limit) {
    warnings.warn(state + ", so more are refused; see " + limit.key());
    return false;
  }

  /** Connections must leave the logs their files, or half of all files if there are few. */
  private static int defaultMax(Config config) {
    long files = maxOpenFiles();
    long spareFiles = files - config.get(Settings.STORAGE_MAX_OPEN_FILES) - OTHER_FILES;
    long fitInHeap = Runtime.getRuntime().maxMemory() / HEAP_BYTES_PER_CONNECTION;
    return Math.toIntExact(Math.min(fitInHeap, Math.max(files / 2, spareFiles)));
  }

  /** From Linux directly, since Java's management beans take long to load. */
  private static long maxOpenFiles() {
    try {
      Matcher limit =
          Pattern.compile("Max open files +(\\d{1,9}) ")
              .matcher(Files.readString(Path.of("/proc/self/limits")));
      return limit.find() ? Long.parseLong(limit.group(1)) : Integer.MAX_VALUE;
    } catch (IOException otherSystem) {
      return Integer.MAX_VALUE;
    }
  }
}
