package dev.millrace.metadata;

import java.util.Map;
import java.util.Set;

/**
 * Which nodes this one hears, itself included. A node that is neither alive nor gone is not known
 * yet, which lasts a few seconds at most. Any thread may ask.
 */
public interface Presence {
  /** Each live node's newest heartbeat. */
  Map<Integer, Beat> alive();

  Set<Integer> gone();

  /** Runs, on any thread, when a node comes or goes or its heartbeat changes. */
  void onChange(Runnable watcher);

  /** For a node that runs alone. */
  static Presence ofOnly(OwnBeat own) {
    return new Presence() {
      @Override
      public Map<Integer, Beat> alive() {
        Beat beat = own.current();
        return Map.of(beat.node().id(), beat);
      }

      @Override
      public Set<Integer> gone() {
        return Set.of();
      }

      @Override
      public void onChange(Runnable watcher) {
        own.onChange(watcher);
      }
    };
  }
}
