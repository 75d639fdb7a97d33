package dev.millrace.simulation;

import dev.millrace.metadata.Beat;
import dev.millrace.metadata.OwnBeat;
import dev.millrace.metadata.Presence;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** One run's heartbeats to the others, and what it makes of theirs. */
final class Heartbeats implements Presence {
  private static final long PERIOD_MS = 250;
  private static final long SILENCE_MS = 2000;

  private final Cluster cluster;
  private final int node;
  private final Run run;
  private final OwnBeat own;
  private final Map<Integer, Beat> alive = new TreeMap<>();
  private final Set<Integer> gone = new TreeSet<>();

  /** Counted in this node's own beats, which discounts the time that it was frozen. */
  private final Map<Integer, Long> silentMs = new HashMap<>();

  private final List<Runnable> watchers = new ArrayList<>();

  Heartbeats(Cluster cluster, int node, Run run, OwnBeat own) {
    this.cluster = cluster;
    this.node = node;
    this.run = run;
    this.own = own;
    own.onChange(() -> run.execute(this::send));
    run.execute(this::send);
    run.every(PERIOD_MS, this::tick);
  }

  @Override
  public Map<Integer, Beat> alive() {
    return alive;
  }

  @Override
  public Set<Integer> gone() {
    return gone;
  }

  @Override
  public void onChange(Runnable watcher) {
    watchers.add(watcher);
  }

  /** The node's process has ended, and its host says so. */
  void onRefused(int other) {
    if (run.isAwake() && cluster.network.joins(node, other)) {
      lose(other);
    }
  }

  private void tick() {
    send();
    for (Machine other : cluster.everyMachine()) {
      if (silentMs.merge(other.id(), PERIOD_MS, Long::sum) > SILENCE_MS) {
        lose(other.id());
      } else if (other.refusesConnections()) {
        onRefused(other.id());
      }
    }
  }

  private void send() {
    Beat beat = own.current();
    for (Machine other : cluster.everyMachine()) {
      if (other.run().isAwake() && cluster.network.carries(node, other.id())) {
        other.heartbeats().hear(beat);
      }
    }
  }

  private void hear(Beat beat) {
    int sender = beat.node().id();
    silentMs.put(sender, 0L);
    gone.remove(sender);
    if (!beat.equals(alive.put(sender, beat))) {
      watchers.forEach(Runnable::run);
    }
  }

  private void lose(int other) {
    alive.remove(other);
    if (gone.add(other)) {
      watchers.forEach(Runnable::run);
    }
  }
}
