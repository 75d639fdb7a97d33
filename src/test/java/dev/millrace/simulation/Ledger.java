package dev.millrace.simulation;

import dev.millrace.metadata.Placement;
import dev.millrace.metadata.Topic;
import dev.millrace.model.PartitionId;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.UUID;

/** What one partition's leaders have told clients, held against all that happens later. */
final class Ledger {
  private record Told(StoredBatch batch, boolean acknowledged) {}

  /** What leaders before this epoch said of offsets past this one no longer counts. */
  private record Excuse(int epoch, long offset) {}

  private record Origin(long producer, int sequence) {}

  private final Cluster cluster;
  private final PartitionId id;
  private final Path folder;
  private final Keepers keepers = new Keepers();
  private final NavigableMap<Long, Told> told = new TreeMap<>();
  private final Map<Origin, StoredBatch> places = new HashMap<>();
  private final List<Excuse> excuses = new ArrayList<>();
  private final Map<Integer, UUID> servingRuns = new HashMap<>();
  private final Map<Integer, Integer> leaders = new HashMap<>();
  private Topic topic;
  private Placement placement;
  private long deletableBelow;
  private boolean mayElectUncleanly;
  private boolean closed;

  Ledger(Cluster cluster, Topic topic, PartitionId id) {
    this.cluster = cluster;
    this.topic = topic;
    this.id = id;
    folder = Machine.TOPICS.resolve(topic.name() + "-" + topic.id() + "/" + id.index());
    if (topic.settings().overrides().containsKey("retention.ms")) {
      deletableBelow = Long.MAX_VALUE;
    }
  }

  PartitionId id() {
    return id;
  }

  Path folder() {
    return folder;
  }

  Keepers keepers() {
    return keepers;
  }

  /** As last committed. */
  Placement placement() {
    return placement;
  }

  boolean flushesFirst() {
    return topic.settings().flushMessages() == 1;
  }

  /** Its topic was deleted. */
  void close() {
    closed = true;
  }

  boolean isClosed() {
    return closed;
  }

  long toldEndOffset() {
    return told.isEmpty() ? 0 : told.lastEntry().getValue().batch().nextOffset();
  }

  void allowDeletionBelow(long offset) {
    deletableBelow = Math.max(deletableBelow, offset);
  }

  void allowUncleanElection() {
    mayElectUncleanly = true;
  }

  StoredLog storedOn(int node) {
    return StoredLog.read(cluster.machine(node).disk(), folder);
  }

  /** The node has answered as the leader of this epoch. */
  void onServed(Machine by, int epoch) {
    UUID run = by.runs().get(by.runs().size() - 1);
    Invariant.ONE_LEADER_AN_EPOCH.require(
        closed
            || (leaders.get(epoch) == by.id()
                && servingRuns.computeIfAbsent(epoch, unused -> run).equals(run)),
        () -> this + " has two leaders in epoch " + epoch);
  }

  /** A leader has shown the batch to a reader, or acknowledged it under {@code acks=all}. */
  void onTold(int epoch, StoredBatch batch, boolean acknowledged) {
    if (closed
        || excuses.stream()
            .anyMatch(it -> epoch < it.epoch() && batch.nextOffset() > it.offset())) {
      return;
    }
    Map.Entry<Long, Told> below = told.lowerEntry(batch.nextOffset());
    if (below != null && below.getValue().batch().nextOffset() > batch.offset()) {
      Told earlier = below.getValue();
      invariantOf(earlier)
          .require(
              earlier.batch().equals(batch),
              () -> this + " gives " + batch + " in place of " + earlier.batch());
      told.put(batch.offset(), new Told(batch, acknowledged || earlier.acknowledged()));
      return;
    }
    told.put(batch.offset(), new Told(batch, acknowledged));
    // A replica that never had the original, since it was deleted, cannot know a retry.
    StoredBatch twin = places.put(new Origin(batch.producer(), batch.sequence()), batch);
    Invariant.NOTHING_IS_STORED_TWICE_OR_OUT_OF_ORDER.require(
        twin == null || Math.min(twin.offset(), batch.offset()) < deletableBelow,
        () -> this + " has both " + twin + " and " + batch);
    for (int node : placement.inSync()) {
      Invariant.IN_SYNC_REPLICAS_HOLD_WHAT_IS_COMMITTED.require(
          keepers.keptUpTo(node) < batch.nextOffset() || storedOn(node).holds(batch),
          () -> this + " has committed " + batch + ", which node " + node + " does not have");
    }
  }

  void onMetadata(Topic changed) {
    Placement before = placement;
    topic = changed;
    placement = changed.partitions().get(id.index());
    if (!placement.equals(before)) {
      cluster.trace.note("metadata: " + this + " " + describe(placement));
      Invariant.ONE_LEADER_AN_EPOCH.require(
          leaders.computeIfAbsent(placement.leaderEpoch(), unused -> placement.leader())
              == placement.leader(),
          () -> this + " has changed its leader within an epoch");
      if (before != null) {
        onChange(before);
      }
    }
    keepers.onPlacement(placement, topic.settings().commitQuorum(placement.replicationFactor()));
  }

  /** Fails unless the node holds all that clients were told, short of what faults took from it. */
  void requireHeldBy(int node) {
    StoredLog log = storedOn(node);
    Invariant.NO_ACKNOWLEDGED_RECORD_IS_LOST.require(
        log.startOffset() <= deletableBelow,
        () -> this + " starts at " + log.startOffset() + " on node " + node + ", unasked");
    for (Told each : told.headMap(keepers.keptUpTo(node)).values()) {
      invariantOf(each)
          .require(
              log.holds(each.batch()), () -> this + " lacks " + each.batch() + " on node " + node);
    }
  }

  /** Damage is over once the replica is in sync, and its files have the batches again. */
  void reviewDamage() {
    Keepers.Damage damage = keepers.damage();
    if (damage == null || !placement.inSync().contains(damage.node())) {
      return;
    }
    StoredLog log = storedOn(damage.node());
    if (log.isWhole() && log.endOffset() >= damage.endOffset()) {
      keepers.onDamage(null);
      if (damage.batches().stream().anyMatch(log.batches()::contains)) {
        cluster.trace.saw(Sight.DAMAGE_HEALED);
      }
    }
  }

  boolean wasTold(StoredBatch batch) {
    Told found = told.get(batch.offset());
    return found != null && found.batch().equals(batch);
  }

  private void onChange(Placement before) {
    if (before.move() != null && placement.move() == null) {
      cluster.trace.saw(Sight.MOVE_FINISHED);
    }
    if (before.inSync().isEmpty() && placement.hasLeader()) {
      onElectedFromOutside(before.fallback());
    }
    for (int node : placement.inSync()) {
      if (!before.inSync().contains(node)) {
        UUID run = cluster.consensus.committed().member(node).node().run();
        keepers.onJoined(node, cluster.machine(node).runs().indexOf(run));
        requireHeldBy(node);
      } else if (node == placement.leader() && node != before.leader()) {
        requireHeldBy(node);
      }
    }
  }

  private void onElectedFromOutside(Placement.Fallback fallback) {
    if (fallback.eligible().contains(placement.leader())) {
      cluster.trace.saw(Sight.ELIGIBLE_REPLICA_ELECTED);
    } else if (fallback.doubted().contains(placement.leader())) {
      cluster.trace.saw(Sight.DOUBTED_REPLICA_ELECTED);
    }
    long keptUpTo = mayElectUncleanly ? 0 : keepers.keptUpTo();
    if (mayElectUncleanly) {
      keepers.dismiss();
    }
    excuses.add(new Excuse(placement.leaderEpoch(), keptUpTo));
    Collection<Told> excused = told.tailMap(keptUpTo).values();
    StoredLog log = storedOn(placement.leader());
    if (!excused.stream().map(Told::batch).allMatch(log::holds)) {
      cluster.trace.note(this + " is excused for its records from offset " + keptUpTo);
      cluster.trace.saw(
          mayElectUncleanly
              ? Sight.EXCUSED_BY_UNCLEAN_ELECTION
              : keepers.count() == 1
                  ? Sight.EXCUSED_AS_THE_ONLY_KEEPER_LOST_DATA
                  : Sight.EXCUSED_AS_SEVERAL_KEEPERS_ALL_LOST_DATA);
    }
    excused.clear();
    places.values().removeIf(batch -> batch.offset() >= keptUpTo);
  }

  private static Invariant invariantOf(Told told) {
    return told.acknowledged()
        ? Invariant.NO_ACKNOWLEDGED_RECORD_IS_LOST
        : Invariant.NO_OFFSET_THAT_WAS_SEEN_CHANGES;
  }

  static String describe(Placement placement) {
    Placement.Fallback fallback = placement.fallback();
    return (placement.hasLeader() ? "is led by " + placement.leader() : "has no leader")
        + (" in epoch " + placement.leaderEpoch() + ", on " + placement.replicas())
        + (", in sync " + placement.inSync())
        + (fallback.eligible().isEmpty() ? "" : ", eligible " + fallback.eligible())
        + (fallback.doubted().isEmpty() ? "" : ", doubted " + fallback.doubted())
        + (placement.move() == null ? "" : ", moving to " + placement.move().to());
  }

  @Override
  public String toString() {
    return topic.name() + "-" + id.index();
  }
}
