package dev.millrace.simulation.workload;

import dev.millrace.simulation.cluster.Invariant;
import dev.millrace.simulation.cluster.SeededRandom;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.SimulatedMachine;
import dev.millrace.simulation.cluster.StoredBatch;
import dev.millrace.simulation.cluster.TrackedPartition;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * A short run in which any replicas of one partition are damaged, amid crashes. An acknowledged
 * record with one sound copy anywhere must never be lost, and must become readable again.
 */
public final class DamageWorkload {
  private static final long FAULT_PERIOD_MS = 3000;
  private static final long TIMEOUT_MS = 60_000;

  private final SimulatedCluster cluster;
  private final SeededRandom random;
  private final FaultInjector faults;
  private final TrackedPartition partition;
  private final SoundCopies copies;
  private final FolderFaults folders;
  private final SimulatedOperator operator;

  public DamageWorkload(SimulatedCluster cluster) {
    this.cluster = cluster;
    random = cluster.random;
    faults = new FaultInjector(cluster);
    String segmentMs = "segment.ms=" + random.pick(List.of(1000, 1000, 60_000));
    operator = new SimulatedOperator(cluster);
    partition = operator.createAndAwait("t", 1, segmentMs).get(0);
    copies = new SoundCopies(cluster, partition);
    folders = new FolderFaults(cluster, partition, copies);
  }

  /** The kinds of damage. Each run draws a few. */
  private List<Runnable> damageKinds() {
    var segments = new SegmentFaults(cluster, partition, copies);
    return List.of(
        () -> segments.flipBit(anyMachine()),
        () -> cluster.machines().forEach(segments::flipBit),
        () -> segments.zeroBatch(anyMachine()),
        () -> faults.whileDown(anyMachine(), segments::flipBit),
        () -> cluster.machines().forEach(each -> faults.whileDown(each, segments::flipBit)),
        () -> faults.whileDown(anyMachine(), segments::shortenOrDeleteSegment),
        () -> faults.whileDown(anyMachine(), segments::loseSnapshots),
        () -> faults.whileDown(anyMachine(), folders::emptyFolder),
        () -> faults.whileDown(anyMachine(), folders::restoreFolder),
        () -> faults.whileDown(anyMachine(), folders::restoreDataFolder),
        () -> faults.whileDown(anyMachine(), folders::replaceDisk),
        () -> cluster.machines().forEach(each -> faults.whileDown(each, folders::harmOrSpare)));
  }

  public void run() {
    List<Runnable> disruptions = new ArrayList<>(random.some(damageKinds(), random.between(1, 4)));
    disruptions.addAll(random.some(faults.interruptions(), random.between(0, 3)));
    var producer = new IdempotentProducer(cluster, partition, true);
    var consumer = new PartitionConsumer(cluster, partition);
    long firstFaultMs = cluster.scheduler.nowMs() + random.between(300, 1500);
    int disruptionPercent = random.between(10, 30);
    while (cluster.scheduler.nowMs() < firstFaultMs + FAULT_PERIOD_MS) {
      producer.step();
      if (random.percent(10)) {
        folders.takeCopy(anyMachine());
      }
      if (random.percent(20)) {
        consumer.rewind();
      }
      if (random.percent(30)) {
        consumer.step();
      }
      cluster.scheduler.runFor(random.between(0, 20));
      if (cluster.scheduler.nowMs() >= firstFaultMs && random.percent(disruptionPercent)) {
        random.pick(disruptions).run();
      }
      cluster.scheduler.runFor(random.between(0, 150));
    }
    faults.end();
    copies.requireKept();
    requireRecovery();
  }

  private void requireRecovery() {
    var producer = new IdempotentProducer(cluster, partition, true);
    await(
        Invariant.THE_CLUSTER_SETTLES,
        SimulatedCluster.retrying(
            producer::step, () -> producer.acknowledged() > 0, "no write is taken"));
    await(
        Invariant.THE_CLUSTER_SETTLES,
        () ->
            partition.partitionState().isUnderReplicated()
                ? List.of(TrackedPartition.describe(partition.partitionState()))
                : List.of());
    copies.requireKept();
    await(Invariant.A_SOUND_COPY_BECOMES_READABLE_ON_EVERY_REPLICA, copies::unrepaired);
    List<StoredBatch> unread = new ArrayList<>(copies.surviving());
    await(
        Invariant.A_SOUND_COPY_BECOMES_READABLE_ON_EVERY_REPLICA,
        () -> {
          read(unread);
          return unread.isEmpty() ? List.of() : List.of("the leader cannot read " + unread);
        });
    cluster.trace.log(copies.isAnyDestroyed() ? "some records were destroyed" : "all is repaired");
  }

  /** Takes the batches off the list as the leader serves them. */
  private void read(List<StoredBatch> unread) {
    if (!unread.isEmpty()) {
      new PartitionConsumer(cluster, partition)
          .readAt(
              unread.get(0).offset(),
              served -> {
                if (unread.removeAll(served)) {
                  read(unread);
                }
              });
    }
  }

  /** Checks for a loss first, which would else show only as a timeout. */
  private void await(Invariant invariant, Supplier<List<String>> awaited) {
    try {
      cluster.await(
          invariant,
          TIMEOUT_MS,
          () -> {
            operator.giveUpOnLostRecords();
            return awaited.get();
          });
    } catch (AssertionError failure) {
      copies.requireKept();
      throw failure;
    }
  }

  private SimulatedMachine anyMachine() {
    return random.pick(cluster.machines());
  }
}
