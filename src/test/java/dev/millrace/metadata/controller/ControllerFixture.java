package dev.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.NodeHeartbeat;
import dev.millrace.metadata.NodeHeartbeat.Phase;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.controller.ControllerRequest.AlterPartition;
import dev.millrace.metadata.controller.ControllerRequest.CreateTopic;
import dev.millrace.metadata.progress.NodeMark;
import dev.millrace.metadata.settings.SettingChange;
import dev.millrace.metadata.store.MetadataChangeCodec;
import dev.millrace.model.PartitionId;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The controller's rules with nothing around them: each call decides, and applies one entry. */
public final class ControllerFixture {
  private final MetadataView view = new MetadataView();
  private final TopicControl topics =
      new TopicControl(new ControllerLimits(1, 1000, 1000, 1, null), this::newId);
  private final ClusterReconciler reconciler =
      new ClusterReconciler(new InternalTopics(this::newId, 1, null), this::newId);
  private final Map<Integer, NodeInfo> nodes = new TreeMap<>();
  private final Map<Integer, UUID> cleanIncarnations = new HashMap<>();
  private final Set<Integer> gone = new TreeSet<>();
  private final Set<Integer> unheard = new TreeSet<>();
  private long ids;
  private long nowMs;

  /** Nodes 1 to {@code count}, all up. */
  public static ControllerFixture ofNodes(int count) {
    return onRacks(Collections.nCopies(count, null));
  }

  static ControllerFixture onRacks(List<String> racks) {
    var fixture = new ControllerFixture();
    racks.forEach(rack -> fixture.boot(fixture.nodes.size() + 1, fixture.newId(), rack));
    fixture.reconcile();
    return fixture;
  }

  public Metadata metadata() {
    return view.current();
  }

  PartitionState partitionState(PartitionId id) {
    return metadata().require(id.topicId()).partitions().get(id.index());
  }

  public UUID incarnationOf(int node) {
    return nodes.get(node).incarnation();
  }

  /** Null replicas are the default number. */
  public Topic create(int partitions, Integer replicas, SettingChange... settings) {
    String name = "t" + ids;
    var request = new CreateTopic(name, partitions, replicas, List.of(), List.of(settings), false);
    decide(delta -> topics.create(delta, request));
    return metadata().require(name);
  }

  /** A topic of one partition, with the default {@code min.insync.replicas}. */
  PartitionId createOn(Integer... replicas) {
    String name = "t" + ids;
    var request = new CreateTopic(name, null, null, List.of(List.of(replicas)), List.of(), false);
    decide(delta -> topics.create(delta, request));
    return metadata().require(name).partition(0);
  }

  public void lose(Integer... lost) {
    gone.addAll(List.of(lost));
    unheard.removeAll(gone);
    reconcile();
  }

  /** The node is neither alive nor gone. */
  void makeLivenessUnknown(int node) {
    unheard.add(node);
  }

  void restartCleanly(int node) {
    cleanIncarnations.put(node, incarnationOf(node));
    restartAfterCrash(node);
  }

  public void restartAfterCrash(int node) {
    boot(node, nodes.get(node).folderId(), null);
    reconcile();
  }

  /** A new node, or a known one that was wiped. */
  public void startEmpty(int node) {
    startEmpty(node, null);
  }

  void startEmpty(int node, String rack) {
    boot(node, newId(), rack);
    reconcile();
  }

  public void advanceTime(long durationMs) {
    nowMs += durationMs;
    reconcile();
  }

  /** The request that the leader would send in the current partition epoch. */
  AlterPartition proposal(PartitionId id, Integer... isr) {
    Map<Integer, UUID> incarnations = new TreeMap<>();
    Stream.of(isr).forEach(node -> incarnations.put(node, incarnationOf(node)));
    return new AlterPartition(
        id, partitionState(id).leader(), partitionState(id).partitionEpoch(), incarnations);
  }

  void alterPartition(AlterPartition proposal) {
    decide(delta -> AlterPartitionHandler.handle(delta, proposal));
  }

  void propose(PartitionId id, Integer... isr) {
    alterPartition(proposal(id, isr));
  }

  /** Every replica that is up joins the ISR of every partition. */
  public void catchUp() {
    metadata()
        .forEachPartition(
            (id, partitionState) ->
                propose(
                    id,
                    partitionState.replicas().stream()
                        .filter(metadata()::isUp)
                        .toArray(Integer[]::new)));
    reconcile();
  }

  void decide(Consumer<MetadataDelta> rule) {
    var delta = new MetadataDelta(view.current());
    rule.accept(delta);
    if (!delta.changes().isEmpty()) {
      byte[] stored = MetadataChangeCodec.encode(delta.changes());
      assertThat(view.apply(MetadataChangeCodec.decode(stored))).isTrue();
    }
  }

  /** Reconciles until nothing changes any more. */
  void reconcile() {
    for (long seen = -1; seen != metadata().version(); ) {
      seen = metadata().version();
      Map<Integer, NodeHeartbeat> alive = new TreeMap<>();
      for (NodeInfo node : nodes.values()) {
        if (!gone.contains(node.id()) && !unheard.contains(node.id())) {
          alive.put(
              node.id(),
              new NodeHeartbeat(
                  node, Phase.READY, cleanIncarnations.get(node.id()), seen, 0, NodeMark.NONE));
        }
      }
      decide(delta -> reconciler.reconcile(delta, alive, gone, nowMs));
    }
  }

  private void boot(int node, UUID folderId, String rack) {
    gone.remove(node);
    nodes.put(node, new NodeInfo(node, folderId, newId(), rack, null, Map.of(), null, 1, 1, 1));
  }

  private UUID newId() {
    return new UUID(1, ++ids);
  }
}
