package dev.millrace.simulation;

import dev.millrace.metadata.ControllerClient;
import dev.millrace.metadata.ControllerRequest;
import dev.millrace.metadata.Member;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.model.PartitionId;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Some nodes, the world around them, and a ledger of what each partition has promised. */
final class Cluster implements AutoCloseable {
  final Agenda agenda = new Agenda();
  final Trace trace = new Trace(agenda);
  final Dice dice;
  final Network network;
  final Consensus consensus;
  final int foundingNodes;

  private final Map<Integer, Machine> machines = new TreeMap<>();
  private final Set<Integer> retired = new HashSet<>();
  private final Map<PartitionId, Ledger> ledgers = new LinkedHashMap<>();

  Cluster(Dice dice, int nodes) {
    this.dice = dice;
    foundingNodes = nodes;
    network = new Network(this);
    consensus = new Consensus(this);
    for (int i = 0; i < nodes; i++) {
      addNode();
    }
  }

  void addNode() {
    var machine = new Machine(this, machines.size() + 1);
    machines.put(machine.id(), machine);
    machine.start();
  }

  Machine machine(int node) {
    return machines.get(node);
  }

  /** Without those that were removed. */
  List<Machine> machines() {
    return machines.values().stream().filter(each -> !retired.contains(each.id())).toList();
  }

  Collection<Machine> everyMachine() {
    return machines.values();
  }

  /** Those of users' topics that still exist. */
  List<Ledger> ledgers() {
    return List.copyOf(ledgers.values());
  }

  StoredLog stored(int node, PartitionId partition) {
    Ledger ledger = ledgers.get(partition);
    return ledger == null ? StoredLog.NONE : ledger.storedOn(node);
  }

  void startIfDown(Machine machine) {
    if (machine.isDown() && !retired.contains(machine.id())) {
      machine.start();
    }
  }

  /** Asks the controller through any node. If that node dies, no answer comes. */
  <R> Future<R> ask(ControllerRequest<R> request) {
    Machine via = dice.pick(machines());
    Promise<R> answer = Promise.promise();
    var client = new ControllerClient(via.run(), via.frontEnd(), via.view());
    via.run().execute(() -> client.ask(request).onComplete(answer));
    return answer.future();
  }

  /** Runs until there is nothing to wait for, which {@code awaited} says by an empty list. */
  void await(Invariant invariant, long limitMs, Supplier<List<String>> awaited) {
    long deadlineMs = agenda.nowMs() + limitMs;
    for (List<String> open = awaited.get(); !open.isEmpty(); open = awaited.get()) {
      invariant.require(agenda.nowMs() < deadlineMs, open::toString);
      agenda.runFor(250);
    }
  }

  /** For {@link #await}: takes the step each time that it is not done yet. */
  static Supplier<List<String>> trying(Runnable step, BooleanSupplier isDone, String problem) {
    return () -> {
      if (isDone.getAsBoolean()) {
        return List.of();
      }
      step.run();
      return List.of(problem);
    };
  }

  /** Notes what each replica loses in a power cut, where that can excuse anything. */
  void watchLosses(Machine machine, Runnable powerCut) {
    List<Ledger> exposed =
        ledgers().stream()
            .filter(ledger -> !ledger.flushesFirst() && !machine.stoppedCleanly())
            .toList();
    List<StoredLog> before = exposed.stream().map(each -> each.storedOn(machine.id())).toList();
    powerCut.run();
    for (int i = 0; i < exposed.size(); i++) {
      Ledger ledger = exposed.get(i);
      StoredLog left = ledger.storedOn(machine.id());
      before.get(i).batches().stream()
          .filter(batch -> !left.holds(batch))
          .findFirst()
          .ifPresent(
              lost -> {
                trace.saw(Sight.TAIL_LOST);
                trace.note("node " + machine.id() + " has lost " + ledger + " from " + lost);
                ledger.keepers().onLoss(machine, lost.offset());
              });
    }
  }

  /** After a failed sync, nothing that the replica holds can be relied on. */
  void onFailedSync(Machine machine, Path path) {
    for (Ledger ledger : ledgers.values()) {
      if (path.startsWith(ledger.folder()) || ledger.folder().startsWith(path)) {
        trace.saw(Sight.FLUSH_FAILED);
        ledger.keepers().onLoss(machine, 0);
      }
    }
  }

  void onCommitted(Metadata before, Metadata now) {
    for (Member member : now.members()) {
      Member earlier = before.member(member.id());
      if (!member.equals(earlier)) {
        trace.note(
            "metadata: node %d is %s in run %d%s"
                .formatted(
                    member.id(),
                    member.fenced() ? "fenced" : "up",
                    machine(member.id()).runs().indexOf(member.node().run()),
                    member.leaving() ? ", and leaving" : ""));
      }
      if (earlier == null && member.id() > foundingNodes) {
        trace.saw(Sight.NODE_ADDED);
      }
    }
    for (Ledger ledger : ledgers()) {
      if (now.wasDeleted(ledger.id().topicId())) {
        trace.saw(Sight.TOPIC_DELETED);
        ledgers.remove(ledger.id()).close();
      }
    }
    now.forEachPartition(
        (id, placement) -> {
          Topic topic = now.require(id.topicId());
          if (!topic.isInternal()) {
            ledgers.computeIfAbsent(id, unused -> new Ledger(this, topic, id)).onMetadata(topic);
          }
        });
    machines().stream().filter(each -> now.wasRemoved(each.folderId())).forEach(this::retire);
  }

  private void retire(Machine machine) {
    trace.saw(Sight.NODE_REMOVED);
    trace.note("node " + machine.id() + " has been removed");
    retired.add(machine.id());
    consensus.leave(machine.id());
    machine.kill();
  }

  @Override
  public void close() {
    trace.close();
  }
}
