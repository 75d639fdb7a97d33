package dev.millrace.metadata;

import java.util.List;

/** Where one partition lives. The leader epoch grows whenever a node takes up the lead anew. */
public record Placement(int leader, int leaderEpoch, List<Integer> replicas, List<Integer> inSync) {
  static Placement on(List<Integer> replicas) {
    return new Placement(replicas.get(0), 0, replicas, replicas);
  }

  Placement withNextEpoch() {
    return new Placement(leader, leaderEpoch + 1, replicas, inSync);
  }
}
