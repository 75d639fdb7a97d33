package dev.millrace.simulation;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Placement;
import dev.millrace.model.PartitionId;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** What must come true by itself once the faults have stopped. */
final class Ending {
  private static final long PATIENCE_MS = 40_000;

  /** By then, whatever was under way when the faults stopped has arrived or timed out. */
  private static final long AFTERMATH_MS = 10_000;

  private final Cluster cluster;
  private final Operator operator;
  private final long beganMs;
  private final Set<PartitionId> givenUp = new HashSet<>();

  Ending(Cluster cluster, Operator operator) {
    this.cluster = cluster;
    this.operator = operator;
    beganMs = cluster.agenda.nowMs();
  }

  void check() {
    cluster.agenda.runFor(AFTERMATH_MS);
    await(Invariant.THE_CLUSTER_SETTLES, () -> unsettled(cluster));
    for (Ledger ledger : cluster.ledgers()) {
      var writer = new Writer(cluster, ledger, true);
      keepTrying(writer::step, () -> writer.acknowledged() > 0, ledger + " takes no write");
      var reader = new Reader(cluster, ledger);
      keepTrying(reader::step, reader::isAtEnd, ledger + " cannot be read through");
    }
    await(Invariant.REPLICAS_CONVERGE, this::differences);
    for (Ledger ledger : cluster.ledgers()) {
      ledger.reviewDamage();
      ledger.placement().replicas().forEach(ledger::requireHeldBy);
      requireInOrder(ledger);
    }
  }

  /** Empty if all nodes are up, all replicas in sync, preferred leaders lead and nothing moves. */
  static List<String> unsettled(Cluster cluster) {
    Metadata metadata = cluster.consensus.committed();
    List<String> open = new ArrayList<>();
    for (Machine machine : cluster.machines()) {
      if (machine.isDown()
          || !metadata.isUp(machine.id())
          || metadata.member(machine.id()).leaving()
          || machine.view().current().version() < metadata.version()) {
        open.add("node " + machine.id() + " is down, behind or leaving");
      }
    }
    metadata.forEachPartition(
        (id, placement) -> {
          if (placement.move() != null
              || placement.leader() != placement.replicas().get(0)
              || placement.inSync().size() < placement.replicas().size()) {
            String name = metadata.require(id.topicId()).name() + "-" + id.index();
            open.add(name + " " + Ledger.describe(placement));
          }
        });
    return open;
  }

  private void await(Invariant invariant, Supplier<List<String>> awaited) {
    cluster.await(
        invariant,
        PATIENCE_MS,
        () -> {
          cluster.ledgers().forEach(this::giveUpOnHopelessDamage);
          return awaited.get();
        });
  }

  private void keepTrying(Runnable step, BooleanSupplier isDone, String problem) {
    await(Invariant.THE_CLUSTER_SETTLES, Cluster.trying(step, isDone, problem));
  }

  /** Where no other replica has what the leader cannot read, an operator deletes past it. */
  private void giveUpOnHopelessDamage(Ledger ledger) {
    ledger.reviewDamage();
    Keepers.Damage damage = ledger.keepers().damage();
    Placement placement = ledger.placement();
    if (damage == null
        || damage.node() != placement.leader()
        || cluster.agenda.nowMs() - beganMs < 2 * AFTERMATH_MS
        || placement.replicas().stream().map(ledger::storedOn).anyMatch(damage::isAbsentFrom)) {
      return;
    }
    if (givenUp.add(ledger.id())) {
      cluster.trace.saw(Sight.EXCUSED_AS_THE_ONLY_COPY_WAS_DAMAGED);
      operator.setMinInSync(ledger, 1);
    }
    operator.deleteBefore(ledger, damage.endOffset());
  }

  private List<String> differences() {
    List<String> open = unsettled(cluster);
    for (Ledger ledger : open.isEmpty() ? cluster.ledgers() : List.<Ledger>of()) {
      StoredLog model = ledger.storedOn(ledger.placement().leader());
      for (Machine machine : cluster.machines()) {
        if (ledger.placement().replicas().contains(machine.id())) {
          if (!isCopy(ledger, machine.id(), model)) {
            open.add(ledger + " on node " + machine.id() + " differs from its leader's");
          }
        } else if (!ledger.storedOn(machine.id()).batches().isEmpty()) {
          open.add(ledger + " has left records behind on node " + machine.id());
        }
      }
    }
    return open;
  }

  /** A follower may have deleted more, as an earlier leader. Damage shows only when it is read. */
  private static boolean isCopy(Ledger ledger, int node, StoredLog model) {
    StoredLog log = ledger.storedOn(node);
    Map<StoredBatch, ByteBuf> expected = new HashMap<>(model.bytes());
    expected.keySet().removeIf(batch -> batch.nextOffset() <= log.startOffset());
    Keepers.Damage damage = ledger.keepers().damage();
    if (damage != null && damage.node() == node) {
      damage.batches().stream().filter(batch -> !log.holds(batch)).forEach(expected::remove);
    }
    return log.startOffset() >= model.startOffset() && log.bytes().equals(expected);
  }

  private static void requireInOrder(Ledger ledger) {
    StoredLog log = ledger.storedOn(ledger.placement().leader());
    Invariant.REPLICAS_CONVERGE.require(log.isWhole(), () -> ledger + " has a gap");
    Map<Long, StoredBatch> latest = new HashMap<>();
    for (StoredBatch batch : log.batches()) {
      StoredBatch before = latest.put(batch.producer(), batch);
      Invariant.NOTHING_IS_STORED_TWICE_OR_OUT_OF_ORDER.require(
          before == null || before.nextSequence() == batch.sequence(),
          () -> ledger + " has " + batch + " after " + before);
    }
  }
}
