package dev.millrace.simulation;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * One seed's story: a cluster forms, is used and abused, and must then settle. Each seed draws its
 * own few kinds of fault and operation, which reaches rare states sooner than all kinds at once.
 *
 * @param failure null if every invariant held
 */
record History(long seed, List<String> trace, Map<Sight, Integer> sights, Throwable failure) {
  private static final long TROUBLE_MS = 25_000;
  private static final int SHOWN_LINES = 150;

  static History of(long seed) {
    return of(seed, cluster -> {});
  }

  static History of(long seed, Consumer<Cluster> preparation) {
    var dice = new Dice(seed);
    try (var cluster = new Cluster(dice, dice.pick(List.of(3, 3, 4, 5, 5)))) {
      Throwable failure = null;
      try {
        preparation.accept(cluster);
        unfold(cluster, isOfTransactions(seed));
      } catch (AssertionError | RuntimeException e) {
        failure = e;
      }
      return new History(seed, cluster.trace.lines(), cluster.trace.sights(), failure);
    }
  }

  static boolean isOfTransactions(long seed) {
    return seed % 5 == 4;
  }

  boolean failed() {
    return failure != null;
  }

  /** For a failure: how to replay it, and the end of its trace. */
  String report() {
    List<String> last = trace.subList(Math.max(0, trace.size() - SHOWN_LINES), trace.size());
    return "%s%nFor the whole trace: mvn test -Dquick -Dtest=ClusterSimulationTest -Dseed=%d%n%s"
        .formatted(failure, seed, String.join("\n", last));
  }

  private static void unfold(Cluster cluster, boolean transacts) {
    Dice dice = cluster.dice;
    if (dice.percent(20)) {
      cluster.network.useWireFormat();
    }
    cluster.await(Invariant.THE_CLUSTER_SETTLES, 10_000, () -> Ending.unsettled(cluster));
    if (transacts) {
      new TransactionStory(cluster).unfold();
      return;
    }
    var operator = new Operator(cluster);
    var faults = new Faults(cluster);
    operator.createTopic();
    operator.createTopic();
    List<Runnable> troubles = new ArrayList<>(dice.some(faults.kinds(), dice.between(2, 7)));
    troubles.addAll(dice.some(operator.kinds(), dice.between(0, 4)));
    if (dice.percent(5)) {
      troubles.add(operator.uncleanElection());
    }
    cluster.consensus.setErratic(dice.percent(70));
    int troublePercent = dice.between(2, 8);
    Map<Ledger, List<Runnable>> clients = new HashMap<>();
    for (long endMs = cluster.agenda.nowMs() + TROUBLE_MS; cluster.agenda.nowMs() < endMs; ) {
      for (Ledger ledger : cluster.ledgers()) {
        if (dice.percent(50)) {
          dice.pick(clients.computeIfAbsent(ledger, it -> clientsOf(cluster, it))).run();
        }
      }
      // So that a fault often finds writes half way.
      cluster.agenda.runFor(dice.between(0, 6));
      if (dice.percent(troublePercent)) {
        cluster.ledgers().forEach(Ledger::reviewDamage);
        dice.pick(troubles).run();
      }
      cluster.agenda.runFor(dice.between(0, 100));
    }
    cluster.consensus.setErratic(false);
    faults.end();
    new Ending(cluster, operator).check();
  }

  private static List<Runnable> clientsOf(Cluster cluster, Ledger ledger) {
    var reader = new Reader(cluster, ledger);
    return List.of(
        new Writer(cluster, ledger, true)::step,
        new Writer(cluster, ledger, false)::step,
        () -> {
          if (cluster.dice.percent(5)) {
            reader.rewind();
          }
          reader.step();
        });
  }
}
