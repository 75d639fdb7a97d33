package dev.millrace.simulation.workload;

import dev.millrace.model.Principal;
import dev.millrace.simulation.cluster.Coverage;
import dev.millrace.simulation.cluster.Invariant;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.SimulatedFrontEnd;
import dev.millrace.simulation.workload.PublishedRecords.PublishedRecord;
import dev.millrace.stream.Subscription;
import dev.millrace.stream.render.Selection;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.seek.StartPosition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Subscribes to the whole topic, and on a new connection resumes where it was. It is often out of
 * credit, so that its subscription moves between the live tail and catching up.
 */
final class Subscriber extends ConnectedClient {
  private final StartPosition firstPosition;
  private final Map<Integer, Long> startOffsets = new TreeMap<>();
  private final Map<Integer, Long> nextOffsets = new TreeMap<>();
  private final Map<Integer, SortedMap<Long, PublishedRecord>> received = new TreeMap<>();

  /** Each partition's leader epoch when this connection got its first record from it. */
  private final Map<Integer, Integer> firstEpochs = new HashMap<>();

  private Subscription subscription;
  private boolean isEager;

  Subscriber(
      SimulatedCluster cluster,
      PublishedRecords published,
      String name,
      StartPosition firstPosition) {
    super(cluster, published, name);
    this.firstPosition = firstPosition;
  }

  /** From here on it stays connected, and takes all that there is. */
  void becomeEager() {
    isEager = true;
  }

  /** For {@link SimulatedCluster#await}: empty once all have been told of every partition's end. */
  static List<String> stepUntilRead(List<Subscriber> subscribers) {
    subscribers.forEach(Subscriber::step);
    return subscribers.stream().flatMap(subscriber -> subscriber.unread().stream()).toList();
  }

  private List<String> unread() {
    return IntStream.range(0, published.partitionCount())
        .filter(
            partition ->
                nextOffsets.getOrDefault(partition, -1L) < published.logEndOffsetOf(partition))
        .mapToObj(
            partition ->
                name + " is at " + nextOffsets.get(partition) + " in partition " + partition)
        .toList();
  }

  void requireComplete() {
    startOffsets.forEach(
        (partition, start) -> {
          SortedMap<Long, PublishedRecord> expected =
              published.committedIn(partition).tailMap(start);
          SortedMap<Long, PublishedRecord> actual =
              received.getOrDefault(partition, new TreeMap<>());
          Invariant.A_SUBSCRIBER_GETS_EACH_COMMITTED_RECORD_ONCE_IN_ORDER.require(
              actual.equals(expected),
              () ->
                  name
                      + " has offsets "
                      + actual.keySet()
                      + " of partition "
                      + partition
                      + " instead of "
                      + expected.keySet());
        });
  }

  @Override
  void onConnected(SimulatedFrontEnd frontEnd) {
    subscription = null;
    firstEpochs.clear();
    StartPosition position =
        startOffsets.isEmpty()
            ? firstPosition
            : new StartPosition.Offsets(new TreeMap<>(nextOffsets), published.topic.id());
    frontEnd.whenDone(
        frontEnd.subscriptions().resolve(Principal.ANONYMOUS, published.topic, position),
        start -> subscribe(frontEnd, start),
        this::disconnectAfter);
  }

  @Override
  void act(SimulatedFrontEnd frontEnd) {
    if (subscription == null) {
      return;
    }
    if (!isEager && cluster.random.percent(2)) {
      subscription.close();
      disconnect("of its own accord");
    } else {
      subscription.addCredit(isEager ? Subscription.UNLIMITED : cluster.random.between(0, 20));
    }
  }

  private void subscribe(SimulatedFrontEnd frontEnd, StartOffsets start) {
    log("starts at " + start.offsets());
    if (startOffsets.isEmpty()) {
      startOffsets.putAll(start.offsets());
      nextOffsets.putAll(start.offsets());
    } else {
      cluster.trace.cover(Coverage.SUBSCRIBER_RESUMED);
    }
    subscription =
        frontEnd
            .subscriptions()
            .open(
                Principal.ANONYMOUS,
                published.topic,
                new Selection(null, false),
                Subscription.Scope.WHOLE_TOPIC,
                0,
                new CheckingSink(this, this::receive, this::disconnect));
    subscription.assign(start);
  }

  private void receive(int partition, SortedMap<Long, PublishedRecord> records, long next) {
    long expected = nextOffsets.put(partition, next);
    Invariant.A_SUBSCRIBER_GETS_EACH_COMMITTED_RECORD_ONCE_IN_ORDER.require(
        next >= expected && records.subMap(expected, next).size() == records.size(),
        () ->
            name
                + " gets "
                + records.values()
                + " and offset "
                + next
                + " after offset "
                + expected);
    received.computeIfAbsent(partition, unused -> new TreeMap<>()).putAll(records);
    int epoch = published.leaderEpochOf(partition);
    if (!records.isEmpty() && firstEpochs.computeIfAbsent(partition, unused -> epoch) != epoch) {
      cluster.trace.cover(Coverage.SUBSCRIPTION_OUTLIVED_A_LEADER);
    }
  }
}
