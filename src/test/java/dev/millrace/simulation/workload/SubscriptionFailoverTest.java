package dev.millrace.simulation.workload;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.simulation.cluster.Invariant;
import dev.millrace.simulation.cluster.SeededRandom;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.SimulatedMachine;
import dev.millrace.simulation.cluster.TrackedPartition;
import dev.millrace.stream.seek.StartPosition;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Subscribers on every node, while a partition's leader has a failed fsync and no controller. */
class SubscriptionFailoverTest {
  private final SimulatedCluster cluster = new SimulatedCluster(new SeededRandom(1), 3);
  private final List<Subscriber> subscribers = new ArrayList<>();
  private TrackedPartition partition;
  private PublishedRecords published;

  @BeforeEach
  void failTheLeadersDisk() {
    cluster.await(Invariant.THE_CLUSTER_SETTLES, 20_000, () -> ConvergenceCheck.unsettled(cluster));
    partition = new SimulatedOperator(cluster).createAndAwait("events", 1).get(0);
    published = new PublishedRecords(cluster, List.of(partition));
    for (int number = 0; number < 12; number++) {
      subscribers.add(
          new Subscriber(cluster, published, "subscriber " + number, new StartPosition.Earliest()));
    }
    subscribers.forEach(Subscriber::becomeEager);
    publishAndRead();
    int leader = partition.partitionState().leader();
    cluster.machine(leader).failSyncs(true);
    new Publisher(cluster, published, "publisher").step();
    for (int ms = 0; ms < 5000 && !hasLogged("events-0 is offline"); ms++) {
      cluster.scheduler.runFor(1);
    }
    for (SimulatedMachine other : cluster.machines()) {
      if (other.id() != leader) {
        cluster.network.cut(leader, other.id());
        cluster.network.cut(other.id(), leader);
      }
    }
  }

  @AfterEach
  void close() {
    cluster.close();
  }

  @Test
  void subscriptionsRideThroughToTheNextLeader() {
    cluster.scheduler.runFor(3000);
    cluster.network.heal();

    publishAndRead();

    subscribers.forEach(Subscriber::requireComplete);
    assertThat(cluster.trace.lines())
        .anyMatch(line -> line.contains("events-0 is offline"))
        .noneMatch(line -> line.contains("disconnects"));
  }

  @Test
  void subscriptionsEndIfTheirNodeLearnsOfNoOtherLeader() {
    cluster.scheduler.runFor(8000);

    assertThat(cluster.trace.lines())
        .anyMatch(line -> line.contains("disconnects: events-0 is offline"));
  }

  private boolean hasLogged(String text) {
    return cluster.trace.lines().stream().anyMatch(line -> line.contains(text));
  }

  private void publishAndRead() {
    var publisher = new Publisher(cluster, published, "publisher");
    cluster.await(
        Invariant.THE_CLUSTER_SETTLES,
        20_000,
        SimulatedCluster.retrying(
            publisher::step, () -> publisher.acknowledged() > 0, "nothing is published"));
    cluster.await(
        Invariant.THE_CLUSTER_SETTLES, 20_000, () -> Subscriber.stepUntilRead(subscribers));
  }
}
