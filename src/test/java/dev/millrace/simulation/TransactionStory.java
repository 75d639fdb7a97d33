package dev.millrace.simulation;

import dev.millrace.metadata.ControllerRequest.CreateTopic;
import dev.millrace.metadata.ControllerRequest.OpenTransactionsLog;
import dev.millrace.metadata.SettingChange;
import dev.millrace.record.Batch;
import dev.millrace.record.RecordCursor;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * A history of transactions over three partitions: one that keeps all, one whose records are being
 * deleted, and one that is compacted. Only one node ever loses data, so nothing is excused.
 */
final class TransactionStory {
  private static final long TROUBLE_MS = 15_000;
  private static final long PATIENCE_MS = 40_000;

  /** By then every late message has come, and every open transaction has timed out. */
  private static final long AFTERMATH_MS = 7000;

  private final Cluster cluster;
  private final Dice dice;
  private final Audit audit;

  TransactionStory(Cluster cluster) {
    this.cluster = cluster;
    dice = cluster.dice;
    cluster.ask(new OpenTransactionsLog());
    audit =
        new Audit(
            cluster,
            create("kept", "segment.ms=5000"),
            create("trimmed", "segment.ms=1000"),
            create(
                "compacted",
                "cleanup.policy=compact",
                "max.compaction.lag.ms=" + dice.between(500, 2000),
                "delete.retention.ms=" + dice.between(0, 1000)));
  }

  void unfold() {
    var operator = new Operator(cluster);
    var faults = new Faults(cluster);
    List<Runnable> troubles =
        new ArrayList<>(
            dice.some(faults.kindsThatHarmOnly(dice.pick(cluster.machines())), dice.between(2, 6)));
    troubles.addAll(dice.some(operator.kindsThatKeepThreeReplicas(), dice.between(0, 2)));
    troubles.add(
        () ->
            operator.deleteBefore(
                audit.trimmed, audit.endOffset(audit.trimmed) - dice.between(0, 2)));
    if (dice.percent(40)) {
      cluster.agenda.after(dice.between(1000, 4000), faults::keepOneAway);
    }
    List<Runnable> clients = clients();
    cluster.consensus.setErratic(dice.percent(50));
    int troublePercent = dice.between(2, 6);
    for (long endMs = cluster.agenda.nowMs() + TROUBLE_MS; cluster.agenda.nowMs() < endMs; ) {
      dice.some(clients, 2).forEach(Runnable::run);
      cluster.agenda.runFor(dice.between(0, 20));
      if (dice.percent(troublePercent)) {
        dice.pick(troubles).run();
      }
      cluster.agenda.runFor(dice.between(0, 80));
    }
    cluster.consensus.setErratic(false);
    faults.end();
    check();
  }

  private List<Runnable> clients() {
    List<Runnable> clients = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      clients.add(new Transactor(cluster, audit, "p" + i, dice.percent(50))::step);
    }
    for (Ledger ledger : audit.ledgers()) {
      var reader = new CommittedReader(cluster, audit, ledger);
      clients.add(
          () -> {
            if (dice.percent(10)) {
              reader.jump();
            }
            reader.step(dice.between(100, 2000));
          });
    }
    return clients;
  }

  private void check() {
    cluster.agenda.runFor(AFTERMATH_MS);
    cluster.await(Invariant.THE_CLUSTER_SETTLES, PATIENCE_MS, () -> Ending.unsettled(cluster));
    // Under a new id, since an old producer's markers would end what hangs.
    var last = new Transactor(cluster, audit, "last", true);
    cluster.await(
        Invariant.THE_CLUSTER_SETTLES,
        PATIENCE_MS,
        Cluster.trying(last::step, () -> last.commits() > 0, "nothing commits"));
    for (Ledger ledger : audit.ledgers()) {
      var reader = new CommittedReader(cluster, audit, ledger);
      cluster.await(
          Invariant.NO_TRANSACTION_HANGS,
          PATIENCE_MS,
          Cluster.trying(
              () -> reader.step(1 << 20), reader::isAtEnd, ledger + " cannot be read through"));
    }
    audit.requireWhole();
    cluster.await(Invariant.COMPACTION_LEAVES_EACH_KEYS_NEWEST, PATIENCE_MS, this::miscompacted);
  }

  /** By the files of every replica. */
  private List<String> miscompacted() {
    List<Audit.Item> expected = audit.survivors();
    List<String> problems = new ArrayList<>();
    for (int node : audit.compacted.placement().replicas()) {
      List<Audit.Item> held = new ArrayList<>();
      for (ByteBuf bytes : audit.compacted.storedOn(node).bytes().values()) {
        Batch batch = Batch.of(bytes);
        for (var records = new RecordCursor(batch); !batch.isControl() && records.next(); ) {
          held.add(audit.itemOf(records.message()));
        }
      }
      if (!held.equals(expected)) {
        problems.add("node " + node + " has " + held + " instead of " + expected);
      }
    }
    return problems;
  }

  private Ledger create(String name, String... settings) {
    List<SettingChange> changes =
        Stream.of(settings)
            .map(setting -> setting.split("=", 2))
            .map(pair -> SettingChange.set(pair[0], pair[1]))
            .toList();
    int before = cluster.ledgers().size();
    cluster.ask(new CreateTopic(name, 1, 3, List.of(), changes, false));
    cluster.await(
        Invariant.THE_CLUSTER_SETTLES,
        PATIENCE_MS,
        () -> cluster.ledgers().size() > before ? List.of() : List.of(name + " is not created"));
    return cluster.ledgers().get(before);
  }
}
