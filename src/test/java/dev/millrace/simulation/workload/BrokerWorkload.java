package dev.millrace.simulation.workload;

import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.simulation.cluster.Invariant;
import dev.millrace.simulation.cluster.SeededRandom;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.SimulatedFrontEnd;
import dev.millrace.stream.seek.StartPosition;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Publishers, subscribers and a consumer group on one topic, all through the nodes' real brokers.
 * Only one node ever loses data, so nothing is excused.
 */
public final class BrokerWorkload {
  private static final long FAULT_PERIOD_MS = 15_000;
  private static final long TIMEOUT_MS = 40_000;

  /**
   * By then every late message has come, and every dead member and open transaction has timed out.
   */
  private static final long DRAIN_MS = 12_000;

  private final SimulatedCluster cluster;
  private final SeededRandom random;
  private final SimulatedOperator operator;
  private final PublishedRecords published;
  private final GroupHistory history;
  private final List<Subscriber> subscribers = new ArrayList<>();
  private final List<GroupMember> members = new ArrayList<>();

  public BrokerWorkload(SimulatedCluster cluster) {
    this.cluster = cluster;
    random = cluster.random;
    // Real nodes do not share the buffers that they send each other.
    cluster.network.useWireFormat();
    operator = new SimulatedOperator(cluster);
    published =
        new PublishedRecords(cluster, operator.createAndAwait("events", 3, "segment.ms=4000"));
    history = new GroupHistory(cluster);
    subscribers.add(
        new Subscriber(cluster, published, "subscriber 1", new StartPosition.Earliest()));
    subscribers.add(new Subscriber(cluster, published, "subscriber 2", new StartPosition.Latest()));
    for (int number = random.between(2, 4); number > 0; number--) {
      members.add(new GroupMember(cluster, published, history, "member " + number));
    }
  }

  public void run() {
    List<Runnable> clients = new ArrayList<>();
    clients.add(new Publisher(cluster, published, "publisher 1")::step);
    clients.add(new Publisher(cluster, published, "publisher 2")::step);
    if (random.percent(50)) {
      clients.add(new TransactionalPublisher(cluster, published, "pipe")::step);
    }
    subscribers.forEach(subscriber -> clients.add(subscriber::step));
    members.forEach(member -> clients.add(member::step));
    var faults = new FaultInjector(cluster);
    faults.runClients(clients, faults.drawLossless(operator), FAULT_PERIOD_MS);
    check();
  }

  private void check() {
    subscribers.forEach(Subscriber::becomeEager);
    members.forEach(GroupMember::becomeReliable);
    cluster.scheduler.runFor(DRAIN_MS);
    cluster.await(
        Invariant.THE_CLUSTER_SETTLES, TIMEOUT_MS, () -> ConvergenceCheck.unsettled(cluster));
    requireCommitsKept();
    cluster.await(
        Invariant.EACH_PARTITION_HAS_ONE_OWNER_IN_THE_GROUP, TIMEOUT_MS, this::misassigned);
    var last = new Publisher(cluster, published, "the last publisher");
    cluster.await(
        Invariant.THE_CLUSTER_SETTLES,
        TIMEOUT_MS,
        SimulatedCluster.retrying(
            last::step, () -> last.acknowledged() > 0, "nothing is published"));
    published.requireStoredOnce();
    cluster.await(
        Invariant.A_SUBSCRIBER_GETS_EACH_COMMITTED_RECORD_ONCE_IN_ORDER,
        TIMEOUT_MS,
        () -> Subscriber.stepUntilRead(subscribers));
    subscribers.forEach(Subscriber::requireComplete);
    cluster.await(Invariant.A_GROUP_SKIPS_NO_RECORD, TIMEOUT_MS, this::uncommitted);
    history.requireNothingSkipped(published);
    cluster.await(
        Invariant.EACH_PARTITION_HAS_ONE_OWNER_IN_THE_GROUP, TIMEOUT_MS, this::misassigned);
  }

  /** Before the members commit again, which would hide a loss. */
  private void requireCommitsKept() {
    Map<Integer, Long> acknowledged = new TreeMap<>();
    partitions()
        .forEach(partition -> acknowledged.put(partition, history.acknowledgedIn(partition)));
    Map<PartitionId, Long> committed = fetchCommitted();
    acknowledged.forEach(
        (partition, offset) -> {
          long stored = committed.getOrDefault(published.topic.partition(partition), 0L);
          Invariant.NO_ACKNOWLEDGED_OFFSET_COMMIT_IS_LOST.require(
              stored >= offset,
              () ->
                  "partition "
                      + partition
                      + " is at "
                      + stored
                      + ", after "
                      + offset
                      + " was acknowledged");
        });
  }

  private Map<PartitionId, Long> fetchCommitted() {
    SimulatedFrontEnd frontEnd = cluster.anyFrontEnd().orElseThrow();
    List<Map<PartitionId, Long>> responses = new ArrayList<>();
    frontEnd.execute(
        () ->
            frontEnd.whenDone(
                frontEnd.broker().groups().describe(Principal.ANONYMOUS, GroupHistory.GROUP_ID),
                group -> responses.add(group.committed()),
                error -> {
                  Invariant.THE_CLUSTER_SETTLES.require(
                      error.code() == ErrorCode.GROUP_ID_NOT_FOUND,
                      () -> "the group cannot be described: " + error.getMessage());
                  responses.add(Map.of());
                }));
    cluster.await(
        Invariant.THE_CLUSTER_SETTLES,
        TIMEOUT_MS,
        () -> responses.isEmpty() ? List.of("the group is not described") : List.of());
    return responses.get(0);
  }

  private List<String> misassigned() {
    members.forEach(GroupMember::connectIfClosed);
    List<String> problems = new ArrayList<>();
    for (int partition : partitions()) {
      List<String> owners =
          members.stream()
              .filter(member -> member.owns(partition))
              .map(member -> member.name)
              .toList();
      if (owners.size() != 1) {
        problems.add("partition " + partition + " is owned by " + owners);
      }
    }
    return problems;
  }

  private List<String> uncommitted() {
    members.forEach(GroupMember::step);
    return partitions().stream()
        .filter(
            partition -> history.acknowledgedIn(partition) < published.logEndOffsetOf(partition))
        .map(
            partition ->
                "partition "
                    + partition
                    + " is committed up to "
                    + history.acknowledgedIn(partition))
        .toList();
  }

  private List<Integer> partitions() {
    return IntStream.range(0, published.partitionCount()).boxed().toList();
  }
}
