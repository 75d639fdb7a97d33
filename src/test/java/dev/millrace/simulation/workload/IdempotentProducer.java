package dev.millrace.simulation.workload;

import dev.millrace.model.ErrorCode;
import dev.millrace.partition.api.PartitionRequest.Append;
import dev.millrace.partition.api.PartitionRequest.AppendResult;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.RecordContents;
import dev.millrace.simulation.cluster.Coverage;
import dev.millrace.simulation.cluster.Invariant;
import dev.millrace.simulation.cluster.LeaderRoute;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.StoredBatch;
import dev.millrace.simulation.cluster.TrackedPartition;
import java.util.ArrayList;
import java.util.List;

/** An idempotent producer of one partition, with a few batches in flight, that retries each. */
public final class IdempotentProducer {
  private static final int MAX_IN_FLIGHT = 3;
  private static final int TIMEOUT_MS = 1500;

  private static final class InFlightBatch {
    long producer;
    int sequence;
    int records;
    int attempts;
    long firstSentMs;
    long retryAtMs;
    boolean done;
  }

  private final SimulatedCluster cluster;
  private final TrackedPartition partition;
  private final boolean acksAll;
  private final List<InFlightBatch> inFlight = new ArrayList<>();
  private long producer;
  private int nextSequence;
  private boolean isKnown;
  private int acknowledged;

  public IdempotentProducer(SimulatedCluster cluster, TrackedPartition partition, boolean acksAll) {
    this.cluster = cluster;
    this.partition = partition;
    this.acksAll = acksAll;
    becomeNewProducer();
  }

  public int acknowledged() {
    return acknowledged;
  }

  /** Adds a batch if there is room, and sends whatever is due. */
  public void step() {
    while (!inFlight.isEmpty() && inFlight.get(0).done) {
      inFlight.remove(0);
    }
    // A partition takes any sequence from a producer that it does not know.
    if (inFlight.size() < (isKnown ? MAX_IN_FLIGHT : 1)) {
      var batch = new InFlightBatch();
      batch.producer = producer;
      batch.sequence = nextSequence;
      batch.records = cluster.random.between(1, 3);
      nextSequence += batch.records;
      inFlight.add(batch);
    }
    LeaderRoute.find(cluster, partition.id())
        .ifPresent(
            route ->
                inFlight.stream()
                    .filter(batch -> !batch.done && batch.retryAtMs <= cluster.scheduler.nowMs())
                    .forEach(batch -> send(route, batch)));
  }

  private void becomeNewProducer() {
    producer = cluster.random.between(1, 1 << 30);
    nextSequence = 0;
    isKnown = false;
    inFlight.clear();
  }

  private void send(LeaderRoute route, InFlightBatch batch) {
    long nowMs = cluster.scheduler.nowMs();
    batch.firstSentMs = batch.attempts++ == 0 ? nowMs : batch.firstSentMs;
    batch.retryAtMs = nowMs + (route.leader().isDown() ? 0 : TIMEOUT_MS);
    var builder = new BatchBuilder().producer(batch.producer, (short) 0, batch.sequence);
    for (int i = 0; i < batch.records; i++) {
      builder.add(new RecordContents(route.leader().loop().nowMs(), null, new byte[20], List.of()));
    }
    if (acksAll && batch.attempts == 1 && !cutOffFrom(route, batch).isEmpty()) {
      cluster.trace.cover(Coverage.WRITE_TRIED_ACROSS_A_SPLIT);
    }
    route.call(
        new Append(partition.id(), route.epoch(), builder.build(), acksAll, TIMEOUT_MS),
        response -> onResponse(route, batch, response),
        code -> onError(batch, code));
  }

  private void onResponse(LeaderRoute route, InFlightBatch batch, AppendResult response) {
    partition.onServed(route.leader(), route.epoch());
    long offset = response.baseOffset();
    var stored = new StoredBatch(offset, offset + batch.records, batch.producer, batch.sequence);
    if (acksAll) {
      Invariant.NOTHING_IS_ACKNOWLEDGED_ACROSS_A_SPLIT.require(
          batch.attempts > 1 || cutOffFrom(route, batch).isEmpty(),
          () -> partition + " acknowledged " + stored + " without " + cutOffFrom(route, batch));
      if (batch.attempts > 1 && partition.wasExposed(stored)) {
        cluster.trace.cover(Coverage.RETRY_RECOGNIZED);
      }
      cluster.trace.cover(Coverage.ACKNOWLEDGED);
      cluster.trace.log(partition + " acknowledges " + stored + " in epoch " + route.epoch());
      partition.onExposed(route.epoch(), stored, true);
    }
    if (cluster.random.percent(5)) {
      batch.retryAtMs = 0; // The response is lost on its way.
    } else if (batch.producer == producer) {
      batch.done = true;
      isKnown = true;
      acknowledged++;
    }
  }

  private void onError(InFlightBatch batch, ErrorCode code) {
    batch.retryAtMs = 0;
    // With nothing before it to wait for, an earlier batch was lost, as acks=1 allows.
    if (code == ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER
        && inFlight.indexOf(batch) == 0
        && !batch.done) {
      becomeNewProducer();
    }
  }

  /** The replicas in sync that the batch cannot have reached. */
  private List<Integer> cutOffFrom(LeaderRoute route, InFlightBatch batch) {
    int leader = route.leader().id();
    return partition.partitionState().isr().stream()
        .filter(node -> cluster.network.hasBeenCutSince(leader, node, batch.firstSentMs))
        .filter(unused -> !partition.isClosed())
        .toList();
  }
}
