package dev.millrace.cluster.peer;

import dev.millrace.metadata.Beat;
import dev.millrace.metadata.Presence;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * What the heartbeats have found, for any thread to read. A node that is heard but has not joined
 * this cluster yet counts as gone, so that the controller does not register it.
 */
public final class Roll implements Presence {
  private record State(Map<Integer, Greeting> heard, Map<Integer, Beat> alive, Set<Integer> gone) {}

  private final Host host;
  private final List<Runnable> watchers = new CopyOnWriteArrayList<>();
  private volatile State state = new State(Map.of(), Map.of(), Set.of());

  Roll(Host host) {
    this.host = host;
  }

  /** The last word of each other node that is being heard, in this cluster or in none yet. */
  public Map<Integer, Greeting> heard() {
    return state.heard();
  }

  @Override
  public Map<Integer, Beat> alive() {
    Map<Integer, Beat> alive = new HashMap<>(state.alive());
    Beat own = host.greeting().beat();
    alive.put(own.node().id(), own);
    return alive;
  }

  @Override
  public Set<Integer> gone() {
    return state.gone();
  }

  @Override
  public void onChange(Runnable watcher) {
    watchers.add(watcher);
  }

  void publish(Map<Integer, Greeting> heard, Set<Integer> silent) {
    Greeting self = host.greeting();
    Map<Integer, Beat> alive = new HashMap<>();
    Set<Integer> gone = new HashSet<>(silent);
    heard.forEach(
        (node, greeting) -> {
          if (self.sharesClusterWith(greeting)) {
            alive.put(node, greeting.beat());
          } else {
            gone.add(node);
          }
        });
    state = new State(Map.copyOf(heard), alive, Set.copyOf(gone));
    watchers.forEach(Runnable::run);
  }
}
