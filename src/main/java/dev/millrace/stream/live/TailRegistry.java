package dev.millrace.stream.live;

import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;

/** Spreads a node's topic tails over its loops, so that each topic is read once. Thread-safe. */
public final class TailRegistry {
  private final List<TailHost> hosts = new CopyOnWriteArrayList<>();

  void add(TailHost host) {
    hosts.add(host);
  }

  TailHost hostOf(UUID topicId) {
    return hosts.get(Math.floorMod(topicId.hashCode(), hosts.size()));
  }
}
