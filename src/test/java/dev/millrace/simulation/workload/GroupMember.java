package dev.millrace.simulation.workload;

import dev.millrace.broker.group.WebJoinRequest;
import dev.millrace.broker.group.WebMemberListener;
import dev.millrace.broker.group.WebMembership;
import dev.millrace.model.BrokerException;
import dev.millrace.model.Principal;
import dev.millrace.simulation.cluster.Coverage;
import dev.millrace.simulation.cluster.Invariant;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.SimulatedFrontEnd;
import dev.millrace.simulation.workload.PublishedRecords.PublishedRecord;
import dev.millrace.stream.Subscription;
import dev.millrace.stream.render.Selection;
import dev.millrace.stream.seek.StartOffsets;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;

/** A web member of a group: it reads what it is assigned, commits, and now and then leaves. */
final class GroupMember extends ConnectedClient implements WebMemberListener {
  /** One unbroken ownership of a partition, as far as the member knows. */
  private static final class Ownership {
    final long startOffset;
    final long acknowledgedAtStart;
    long position;

    Ownership(long startOffset, long acknowledgedAtStart) {
      this.startOffset = startOffset;
      this.acknowledgedAtStart = acknowledgedAtStart;
      position = startOffset;
    }
  }

  private final GroupHistory history;
  private final Map<Integer, Ownership> owned = new TreeMap<>();
  private SimulatedFrontEnd frontEnd;
  private Subscription subscription;
  private WebMembership membership;
  private boolean isReliable;

  GroupMember(
      SimulatedCluster cluster, PublishedRecords published, GroupHistory history, String name) {
    super(cluster, published, name);
    this.history = history;
  }

  /** From here on it stays in the group, and releases what is revoked. */
  void becomeReliable() {
    isReliable = true;
  }

  boolean owns(int partition) {
    return isConnected() && owned.containsKey(partition);
  }

  @Override
  void onConnected(SimulatedFrontEnd connection) {
    frontEnd = connection;
    membership = null;
    owned.clear();
    subscription =
        frontEnd
            .subscriptions()
            .open(
                Principal.ANONYMOUS,
                published.topic,
                new Selection(null, false),
                Subscription.Scope.ASSIGNED_PARTITIONS,
                Subscription.UNLIMITED,
                new CheckingSink(this, this::receive, this::leave));
    var join =
        new WebJoinRequest(GroupHistory.GROUP_ID, published.topic.id(), name, null, "", 5_000);
    frontEnd.whenDone(
        frontEnd
            .broker()
            .groups()
            .join(Principal.ANONYMOUS, join, this)
            .onSuccess(joined -> membership = joined),
        joined -> log("has joined"),
        error -> {
          subscription.close();
          disconnectAfter(error);
        });
  }

  @Override
  void act(SimulatedFrontEnd connection) {
    if (membership == null) {
      return;
    }
    if (!isReliable && cluster.random.percent(3)) {
      leave("of its own accord");
    } else if (!owned.isEmpty()) {
      commit(owned.keySet(), membership::commit);
    }
  }

  @Override
  public void assigned(List<Integer> partitions, Map<Integer, Long> committed) {
    log("is assigned " + partitions + " at " + new TreeMap<>(committed));
    subscription.unassign(owned.keySet().stream().filter(it -> !partitions.contains(it)).toList());
    owned.keySet().retainAll(partitions);
    SortedMap<Integer, Long> starts = new TreeMap<>();
    for (int partition : partitions) {
      long offset = committed.getOrDefault(partition, 0L);
      if (!subscription.offsets().containsKey(partition)) {
        Ownership ownership =
            owned.computeIfAbsent(
                partition, unused -> new Ownership(offset, history.acknowledgedIn(partition)));
        // A revocation may have been called off, or the partition has been away and is back.
        ownership.position = Math.max(ownership.position, offset);
        starts.put(partition, ownership.position);
      }
    }
    subscription.assign(new StartOffsets(starts, new TreeMap<>(), null));
  }

  @Override
  public void revoke(List<Integer> partitions) {
    log("is asked for " + partitions);
    subscription.unassign(partitions);
    if (isReliable || cluster.random.percent(90)) {
      commit(partitions, membership::release);
    }
  }

  @Override
  public void ended(BrokerException cause) {
    cluster.trace.failOnThrow(
        () ->
            Invariant.NOTHING_UNEXPECTED.require(
                false,
                () ->
                    name + " is put out of its group: " + cause.code() + " " + cause.getMessage()));
  }

  private void leave(String reason) {
    membership.leave();
    subscription.close();
    owned.clear();
    disconnect(reason);
  }

  private void receive(int partition, SortedMap<Long, PublishedRecord> records, long next) {
    owned.get(partition).position = next;
    history.onDelivered(records.values());
  }

  private void commit(
      Collection<Integer> partitions, Function<Map<Integer, Long>, Future<Void>> send) {
    Map<Integer, Ownership> ownerships = new TreeMap<>(owned);
    ownerships.keySet().retainAll(partitions);
    Map<Integer, Long> offsets = new TreeMap<>();
    ownerships.forEach((partition, ownership) -> offsets.put(partition, ownership.position));
    frontEnd.whenDone(
        send.apply(offsets),
        unused -> {
          log("has committed " + offsets);
          offsets.forEach(
              (partition, offset) -> onCommitted(partition, ownerships.get(partition), offset));
        },
        error -> log("gets " + error.code() + " for " + offsets));
  }

  /**
   * A deposed coordinator may hand out old offsets, but cannot take a commit. So only a commit
   * proves that the offset which the member started at was the group's.
   */
  private void onCommitted(int partition, Ownership ownership, long offset) {
    Invariant.NO_ACKNOWLEDGED_OFFSET_COMMIT_IS_LOST.require(
        ownership.startOffset >= ownership.acknowledgedAtStart,
        () ->
            "%s was given partition %d at offset %d, after %d had been acknowledged"
                .formatted(name, partition, ownership.startOffset, ownership.acknowledgedAtStart));
    if (ownership.startOffset > 0) {
      cluster.trace.cover(Coverage.MEMBER_RESUMED_AT_A_COMMIT);
    }
    history.onAcknowledged(partition, offset);
  }
}
