package dev.millrace.simulation;

import dev.millrace.metadata.ControllerRequest.ChangeSettings;
import dev.millrace.metadata.ControllerRequest.CreateTopic;
import dev.millrace.metadata.ControllerRequest.DeleteTopic;
import dev.millrace.metadata.ControllerRequest.ElectLeader;
import dev.millrace.metadata.ControllerRequest.MovePartition;
import dev.millrace.metadata.ControllerRequest.RemoveNode;
import dev.millrace.metadata.Member;
import dev.millrace.metadata.Placement;
import dev.millrace.metadata.SettingChange;
import dev.millrace.partition.PartitionRequest.DeleteRecords;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;

/** Asks for what an operator might, at the worst of times, and minds no refusal. */
final class Operator {
  private static final int MOST_NODES = 5;

  private final Cluster cluster;
  private final Dice dice;
  private int topics;

  Operator(Cluster cluster) {
    this.cluster = cluster;
    dice = cluster.dice;
  }

  List<Runnable> kinds() {
    return List.of(
        onAnyPartition(ledger -> ask(ledger, new ElectLeader(ledger.id(), false))),
        onAnyPartition(ledger -> move(ledger, dice.some(nodes(), dice.between(1, 3)))),
        onAnyPartition(this::moveAndCancel),
        onAnyPartition(this::moveAwayAndBack),
        onAnyPartition(this::deleteRecords),
        onAnyPartition(ledger -> setMinInSync(ledger, dice.between(1, 3))),
        onAnyPartition(this::replaceTopic),
        this::addOrRemoveNode);
  }

  List<Runnable> kindsThatKeepThreeReplicas() {
    return List.of(
        onAnyPartition(ledger -> ask(ledger, new ElectLeader(ledger.id(), false))),
        onAnyPartition(ledger -> move(ledger, dice.some(nodes(), 3))));
  }

  Runnable uncleanElection() {
    return () -> {
      for (Ledger ledger : cluster.ledgers()) {
        if (!ledger.placement().hasLeader()) {
          ledger.allowUncleanElection();
          ask(ledger, new ElectLeader(ledger.id(), true));
        }
      }
    };
  }

  void createTopic() {
    List<SettingChange> settings = new ArrayList<>();
    settings.add(SettingChange.set("segment.ms", String.valueOf(dice.between(1000, 6000))));
    if (dice.percent(40)) {
      settings.add(SettingChange.set("flush.messages", "1"));
    }
    if (dice.percent(50)) {
      settings.add(SettingChange.set("min.insync.replicas", String.valueOf(dice.between(1, 3))));
    }
    if (dice.percent(20)) {
      settings.add(SettingChange.set("retention.ms", String.valueOf(dice.between(1000, 8000))));
    }
    int replicas = dice.pick(List.of(1, 2, 2, 3, 3, 3, 3));
    String name = "t" + topics++;
    cluster.trace.note(
        "operator: create "
            + name
            + settings.stream().map(s -> s.key() + "=" + s.value()).toList());
    cluster.ask(new CreateTopic(name, dice.between(1, 2), replicas, List.of(), settings, false));
  }

  void setMinInSync(Ledger ledger, int count) {
    var change = SettingChange.set("min.insync.replicas", String.valueOf(count));
    cluster.trace.note("operator: min.insync.replicas=" + count + " for " + ledger);
    cluster.ask(new ChangeSettings(ledger.id().topicId(), List.of(change), false, false));
  }

  void deleteBefore(Ledger ledger, long offset) {
    cluster.trace.note("operator: delete " + ledger + " before " + offset);
    ledger.allowDeletionBelow(offset);
    Route.find(cluster, ledger.id())
        .ifPresent(
            route -> route.ask(new DeleteRecords(ledger.id(), offset), start -> {}, code -> {}));
  }

  private Runnable onAnyPartition(Consumer<Ledger> action) {
    return () -> {
      if (!cluster.ledgers().isEmpty()) {
        action.accept(dice.pick(cluster.ledgers()));
      }
    };
  }

  private List<Integer> nodes() {
    return cluster.machines().stream().map(Machine::id).toList();
  }

  private void ask(Ledger ledger, ElectLeader request) {
    cluster.trace.note("operator: elect for " + ledger + (request.unclean() ? ", uncleanly" : ""));
    cluster.ask(request);
  }

  private Future<Placement> move(Ledger ledger, List<Integer> to) {
    cluster.trace.note("operator: move " + ledger + (to == null ? " no further" : " to " + to));
    return cluster.ask(new MovePartition(ledger.id(), to));
  }

  private void moveAndCancel(Ledger ledger) {
    move(ledger, dice.some(nodes(), dice.between(1, 3)));
    cluster.agenda.after(dice.delayMs(60, 2000), () -> move(ledger, null));
  }

  private void moveAwayAndBack(Ledger ledger) {
    List<Integer> replicas = ledger.placement().replicas();
    move(ledger, dice.some(replicas, Math.max(1, replicas.size() - 1)));
    cluster.agenda.after(
        dice.delayMs(30, 500), () -> move(ledger, dice.some(replicas, replicas.size())));
  }

  private void deleteRecords(Ledger ledger) {
    int end = (int) ledger.toldEndOffset();
    deleteBefore(ledger, dice.percent(30) ? end : dice.between(0, end));
  }

  private void replaceTopic(Ledger ledger) {
    if (dice.percent(30)) {
      cluster.trace.note("operator: delete the topic of " + ledger);
      cluster.ask(new DeleteTopic(ledger.id().topicId()));
      createTopic();
    }
  }

  private void addOrRemoveNode() {
    Collection<Member> members = cluster.consensus.committed().members();
    if (members.size() > 3 && members.stream().noneMatch(Member::leaving) && dice.percent(60)) {
      int node = dice.pick(nodes());
      cluster.trace.note("operator: remove node " + node);
      cluster.ask(new RemoveNode(node));
    } else if (cluster.everyMachine().size() < MOST_NODES) {
      cluster.addNode();
    }
  }
}
