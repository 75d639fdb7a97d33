package dev.millrace.simulation;

import dev.millrace.model.ErrorCode;
import dev.millrace.partition.PartitionRequest.Append;
import dev.millrace.partition.PartitionRequest.Appended;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.Message;
import java.util.ArrayList;
import java.util.List;

/** An idempotent producer of one partition, with a few batches in flight, that retries each. */
final class Writer {
  private static final int MOST_IN_FLIGHT = 3;
  private static final int TIMEOUT_MS = 1500;

  private static final class Pending {
    long producer;
    int sequence;
    int records;
    int attempts;
    long firstSentMs;
    long retryAtMs;
    boolean done;
  }

  private final Cluster cluster;
  private final Ledger ledger;
  private final boolean acksAll;
  private final List<Pending> inFlight = new ArrayList<>();
  private long producer;
  private int nextSequence;
  private boolean isKnown;
  private int acknowledged;

  Writer(Cluster cluster, Ledger ledger, boolean acksAll) {
    this.cluster = cluster;
    this.ledger = ledger;
    this.acksAll = acksAll;
    becomeNewProducer();
  }

  int acknowledged() {
    return acknowledged;
  }

  /** Adds a batch if there is room, and sends whatever is due. */
  void step() {
    while (!inFlight.isEmpty() && inFlight.get(0).done) {
      inFlight.remove(0);
    }
    // A partition takes any sequence from a producer that it does not know.
    if (inFlight.size() < (isKnown ? MOST_IN_FLIGHT : 1)) {
      var batch = new Pending();
      batch.producer = producer;
      batch.sequence = nextSequence;
      batch.records = cluster.dice.between(1, 3);
      nextSequence += batch.records;
      inFlight.add(batch);
    }
    Route.find(cluster, ledger.id())
        .ifPresent(
            route ->
                inFlight.stream()
                    .filter(batch -> !batch.done && batch.retryAtMs <= cluster.agenda.nowMs())
                    .forEach(batch -> send(route, batch)));
  }

  private void becomeNewProducer() {
    producer = cluster.dice.between(1, 1 << 30);
    nextSequence = 0;
    isKnown = false;
    inFlight.clear();
  }

  private void send(Route route, Pending batch) {
    long nowMs = cluster.agenda.nowMs();
    batch.firstSentMs = batch.attempts++ == 0 ? nowMs : batch.firstSentMs;
    batch.retryAtMs = nowMs + (route.leader().isDown() ? 0 : TIMEOUT_MS);
    var builder = new BatchBuilder().producer(batch.producer, (short) 0, batch.sequence);
    for (int i = 0; i < batch.records; i++) {
      builder.add(new Message(route.leader().run().nowMs(), null, new byte[20], List.of()));
    }
    if (acksAll && batch.attempts == 1 && !cutOffFrom(route, batch).isEmpty()) {
      cluster.trace.saw(Sight.WRITE_TRIED_ACROSS_A_SPLIT);
    }
    route.ask(
        new Append(ledger.id(), route.epoch(), builder.build(), acksAll, TIMEOUT_MS),
        answer -> onAnswer(route, batch, answer),
        code -> onRefusal(batch, code));
  }

  private void onAnswer(Route route, Pending batch, Appended answer) {
    ledger.onServed(route.leader(), route.epoch());
    long offset = answer.baseOffset();
    var stored = new StoredBatch(offset, offset + batch.records, batch.producer, batch.sequence);
    if (acksAll) {
      Invariant.NOTHING_IS_ACKNOWLEDGED_ACROSS_A_SPLIT.require(
          batch.attempts > 1 || cutOffFrom(route, batch).isEmpty(),
          () -> ledger + " acknowledged " + stored + " without " + cutOffFrom(route, batch));
      if (batch.attempts > 1 && ledger.wasTold(stored)) {
        cluster.trace.saw(Sight.RETRY_RECOGNIZED);
      }
      cluster.trace.saw(Sight.ACKNOWLEDGED);
      cluster.trace.note(ledger + " acknowledges " + stored + " in epoch " + route.epoch());
      ledger.onTold(route.epoch(), stored, true);
    }
    if (cluster.dice.percent(5)) {
      batch.retryAtMs = 0; // The answer is lost on its way.
    } else if (batch.producer == producer) {
      batch.done = true;
      isKnown = true;
      acknowledged++;
    }
  }

  private void onRefusal(Pending batch, ErrorCode code) {
    batch.retryAtMs = 0;
    // With nothing before it to wait for, an earlier batch was lost, as acks=1 allows.
    if (code == ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER
        && inFlight.indexOf(batch) == 0
        && !batch.done) {
      becomeNewProducer();
    }
  }

  /** The replicas in sync that the batch cannot have reached. */
  private List<Integer> cutOffFrom(Route route, Pending batch) {
    int leader = route.leader().id();
    return ledger.placement().inSync().stream()
        .filter(node -> cluster.network.hasBeenCutSince(leader, node, batch.firstSentMs))
        .filter(unused -> !ledger.isClosed())
        .toList();
  }
}
