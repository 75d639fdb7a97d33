package dev.millrace.simulation.workload;

import dev.millrace.metadata.controller.ControllerRequest.EnsureTransactionsTopic;
import dev.millrace.record.Batch;
import dev.millrace.record.RecordCursor;
import dev.millrace.simulation.cluster.Invariant;
import dev.millrace.simulation.cluster.SeededRandom;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.TrackedPartition;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;

/**
 * Transactions over three partitions: one that keeps all, one whose records are being deleted, and
 * one that is compacted. Only one node ever loses data, so nothing is excused.
 */
public final class TransactionWorkload {
  private static final long FAULT_PERIOD_MS = 15_000;
  private static final long TIMEOUT_MS = 40_000;

  /** By then every late message has come, and every open transaction has timed out. */
  private static final long DRAIN_MS = 7000;

  private final SimulatedCluster cluster;
  private final SeededRandom random;
  private final SimulatedOperator operator;
  private final TransactionChecker checker;

  public TransactionWorkload(SimulatedCluster cluster) {
    this.cluster = cluster;
    random = cluster.random;
    operator = new SimulatedOperator(cluster);
    cluster.callController(new EnsureTransactionsTopic());
    checker =
        new TransactionChecker(
            cluster,
            create("kept", "segment.ms=5000"),
            create("trimmed", "segment.ms=1000"),
            create(
                "compacted",
                "cleanup.policy=compact",
                "max.compaction.lag.ms=" + random.between(500, 2000),
                "delete.retention.ms=" + random.between(0, 1000)));
  }

  public void run() {
    var faults = new FaultInjector(cluster);
    List<Runnable> disruptions = faults.drawLossless(operator);
    disruptions.add(
        () ->
            operator.deleteBefore(
                checker.trimmed, checker.endOffset(checker.trimmed) - random.between(0, 2)));
    if (random.percent(40)) {
      cluster.scheduler.after(random.between(1000, 4000), faults::keepOneDown);
    }
    faults.runClients(clients(), disruptions, FAULT_PERIOD_MS);
    check();
  }

  private TrackedPartition create(String name, String... settings) {
    return operator.createAndAwait(name, 1, settings).get(0);
  }

  private List<Runnable> clients() {
    List<Runnable> clients = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      clients.add(new TransactionalClient(cluster, checker, "p" + i, random.percent(50))::step);
    }
    for (TrackedPartition partition : checker.partitions()) {
      var consumer = new ReadCommittedConsumer(cluster, checker, partition);
      clients.add(
          () -> {
            if (random.percent(10)) {
              consumer.jump();
            }
            consumer.step(random.between(100, 2000));
          });
    }
    return clients;
  }

  private void check() {
    cluster.scheduler.runFor(DRAIN_MS);
    cluster.await(
        Invariant.THE_CLUSTER_SETTLES, TIMEOUT_MS, () -> ConvergenceCheck.unsettled(cluster));
    // Under a new id, since an old producer's markers would end what hangs.
    var last = new TransactionalClient(cluster, checker, "last", true);
    cluster.await(
        Invariant.THE_CLUSTER_SETTLES,
        TIMEOUT_MS,
        SimulatedCluster.retrying(last::step, () -> last.commits() > 0, "nothing commits"));
    for (TrackedPartition partition : checker.partitions()) {
      var consumer = new ReadCommittedConsumer(cluster, checker, partition);
      cluster.await(
          Invariant.NO_TRANSACTION_HANGS,
          TIMEOUT_MS,
          SimulatedCluster.retrying(
              () -> consumer.step(1 << 20),
              consumer::isAtEnd,
              partition + " cannot be read through"));
    }
    checker.requireAtomic();
    cluster.await(Invariant.COMPACTION_LEAVES_EACH_KEYS_NEWEST, TIMEOUT_MS, this::miscompacted);
  }

  /** By the files of every replica. */
  private List<String> miscompacted() {
    List<TransactionChecker.TrackedRecord> expected = checker.survivors();
    List<String> problems = new ArrayList<>();
    for (int node : checker.compacted.partitionState().replicas()) {
      List<TransactionChecker.TrackedRecord> held = new ArrayList<>();
      for (ByteBuf bytes : checker.compacted.storedOn(node).bytes().values()) {
        Batch batch = Batch.of(bytes);
        for (var records = new RecordCursor(batch); !batch.isControl() && records.next(); ) {
          held.add(checker.recordOf(records.message()));
        }
      }
      if (!held.equals(expected)) {
        problems.add("node " + node + " has " + held + " instead of " + expected);
      }
    }
    return problems;
  }
}
