package dev.millrace.simulation.workload;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.controller.ControllerRequest.ChangeSettings;
import dev.millrace.metadata.controller.ControllerRequest.CreateTopic;
import dev.millrace.metadata.controller.ControllerRequest.DeleteTopic;
import dev.millrace.metadata.controller.ControllerRequest.ElectLeader;
import dev.millrace.metadata.controller.ControllerRequest.ReassignPartition;
import dev.millrace.metadata.controller.ControllerRequest.RemoveNode;
import dev.millrace.metadata.settings.SettingChange;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.PartitionRequest.DeleteRecords;
import dev.millrace.simulation.cluster.Invariant;
import dev.millrace.simulation.cluster.LeaderRoute;
import dev.millrace.simulation.cluster.SeededRandom;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.SimulatedMachine;
import dev.millrace.simulation.cluster.TrackedPartition;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Does what an operator might, at the worst of times, and ignores errors. */
public final class SimulatedOperator {
  private static final int MAX_NODES = 5;
  private static final long CREATE_TIMEOUT_MS = 40_000;
  private static final long PATIENCE_MS = 2000;

  private final SimulatedCluster cluster;
  private final SeededRandom random;
  private final Map<PartitionId, Long> waitingSinceMs = new HashMap<>();
  private int topics;

  public SimulatedOperator(SimulatedCluster cluster) {
    this.cluster = cluster;
    random = cluster.random;
  }

  public List<Runnable> kinds() {
    return List.of(
        onAnyPartition(partition -> elect(partition, new ElectLeader(partition.id(), false))),
        onAnyPartition(
            partition -> reassign(partition, random.some(nodes(), random.between(1, 3)))),
        onAnyPartition(this::reassignAndCancel),
        onAnyPartition(this::reassignAwayAndBack),
        onAnyPartition(this::deleteRecords),
        onAnyPartition(partition -> setMinIsr(partition, random.between(1, 3))),
        onAnyPartition(this::replaceTopic),
        this::addOrRemoveNode);
  }

  List<Runnable> kindsThatKeepThreeReplicas() {
    return List.of(
        onAnyPartition(partition -> elect(partition, new ElectLeader(partition.id(), false))),
        onAnyPartition(partition -> reassign(partition, random.some(nodes(), 3))));
  }

  public Runnable uncleanElection() {
    return () -> {
      for (TrackedPartition partition : cluster.partitions()) {
        if (!partition.partitionState().hasLeader()) {
          partition.allowUncleanElection();
          elect(partition, new ElectLeader(partition.id(), true));
        }
      }
    };
  }

  /**
   * Elects where the controller asks for it, which is with every replica up. That excuses no loss:
   * the election must still keep all that a replica has.
   */
  public void giveUpOnLostRecords() {
    Metadata metadata = cluster.raft.committed();
    metadata.forEachPartition(
        (id, state) -> {
          boolean waits =
              !state.hasLeader()
                  && !state.candidates().hasComplete()
                  && state.replicas().stream().allMatch(metadata::isUp);
          if (!waits) {
            waitingSinceMs.remove(id);
          } else if (cluster.scheduler.nowMs()
                  - waitingSinceMs.computeIfAbsent(id, unused -> cluster.scheduler.nowMs())
              > PATIENCE_MS) {
            waitingSinceMs.remove(id);
            cluster.partitions().stream()
                .filter(each -> each.id().equals(id))
                .forEach(TrackedPartition::requireCauseToWait);
            cluster.trace.log("operator: give up on what " + id + " has lost");
            cluster.callController(new ElectLeader(id, true));
          }
        });
  }

  public void createTopic() {
    List<SettingChange> settings = new ArrayList<>();
    settings.add(SettingChange.set("segment.ms", String.valueOf(random.between(1000, 6000))));
    if (random.percent(40)) {
      settings.add(SettingChange.set("flush.messages", random.pick(List.of("5", "1000000"))));
    }
    if (random.percent(50)) {
      settings.add(SettingChange.set("min.insync.replicas", String.valueOf(random.between(1, 3))));
    }
    if (random.percent(20)) {
      settings.add(SettingChange.set("retention.ms", String.valueOf(random.between(1000, 8000))));
    }
    int replicas = random.pick(List.of(1, 2, 2, 3, 3, 3, 3));
    String name = "t" + topics++;
    cluster.trace.log(
        "operator: create "
            + name
            + settings.stream().map(s -> s.key() + "=" + s.value()).toList());
    cluster.callController(
        new CreateTopic(name, random.between(1, 2), replicas, List.of(), settings, false));
  }

  /**
   * Creates a topic with three replicas, and runs the cluster until it exists. Settings are {@code
   * key=value}.
   */
  List<TrackedPartition> createAndAwait(String name, int partitions, String... settings) {
    List<SettingChange> changes =
        Stream.of(settings)
            .map(setting -> setting.split("=", 2))
            .map(pair -> SettingChange.set(pair[0], pair[1]))
            .toList();
    int before = cluster.partitions().size();
    cluster.callController(new CreateTopic(name, partitions, 3, List.of(), changes, false));
    cluster.await(
        Invariant.THE_CLUSTER_SETTLES,
        CREATE_TIMEOUT_MS,
        () -> cluster.partitions().size() > before ? List.of() : List.of(name + " is not created"));
    return cluster.partitions().subList(before, before + partitions);
  }

  void setMinIsr(TrackedPartition partition, int count) {
    var change = SettingChange.set("min.insync.replicas", String.valueOf(count));
    cluster.trace.log("operator: min.insync.replicas=" + count + " for " + partition);
    cluster.callController(
        new ChangeSettings(partition.id().topicId(), List.of(change), false, false));
  }

  void deleteBefore(TrackedPartition partition, long offset) {
    cluster.trace.log("operator: delete " + partition + " before " + offset);
    partition.allowDeletionBelow(offset);
    LeaderRoute.find(cluster, partition.id())
        .ifPresent(
            route ->
                route.call(new DeleteRecords(partition.id(), offset), start -> {}, code -> {}));
  }

  private Runnable onAnyPartition(Consumer<TrackedPartition> action) {
    return () -> {
      if (!cluster.partitions().isEmpty()) {
        action.accept(random.pick(cluster.partitions()));
      }
    };
  }

  private List<Integer> nodes() {
    return cluster.machines().stream().map(SimulatedMachine::id).toList();
  }

  private void elect(TrackedPartition partition, ElectLeader request) {
    cluster.trace.log(
        "operator: elect for " + partition + (request.unclean() ? ", uncleanly" : ""));
    cluster.callController(request);
  }

  private Future<PartitionState> reassign(TrackedPartition partition, List<Integer> to) {
    cluster.trace.log(
        "operator: reassign " + partition + (to == null ? " no further" : " to " + to));
    return cluster.callController(new ReassignPartition(partition.id(), to));
  }

  private void reassignAndCancel(TrackedPartition partition) {
    reassign(partition, random.some(nodes(), random.between(1, 3)));
    cluster.scheduler.after(random.delayMs(60, 2000), () -> reassign(partition, null));
  }

  private void reassignAwayAndBack(TrackedPartition partition) {
    List<Integer> replicas = partition.partitionState().replicas();
    reassign(partition, random.some(replicas, Math.max(1, replicas.size() - 1)));
    cluster.scheduler.after(
        random.delayMs(30, 500), () -> reassign(partition, random.some(replicas, replicas.size())));
  }

  private void deleteRecords(TrackedPartition partition) {
    long end = partition.exposedEndOffset();
    deleteBefore(
        partition, random.percent(30) ? end : end - random.between(0, (int) Math.min(end, 1000)));
  }

  private void replaceTopic(TrackedPartition partition) {
    if (random.percent(30)) {
      cluster.trace.log("operator: delete the topic of " + partition);
      cluster.callController(new DeleteTopic(partition.id().topicId()));
      createTopic();
    }
  }

  private void addOrRemoveNode() {
    Collection<NodeRegistration> members = cluster.raft.committed().registrations();
    if (members.size() > 3
        && members.stream().noneMatch(NodeRegistration::leaving)
        && random.percent(60)) {
      int node = random.pick(nodes());
      cluster.trace.log("operator: remove node " + node);
      cluster.callController(new RemoveNode(node));
    } else if (cluster.allMachines().size() < MAX_NODES) {
      cluster.addNode();
    }
  }
}
