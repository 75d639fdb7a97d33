package dev.millrace.metadata;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.Beat.Phase;
import dev.millrace.metadata.ControllerRequest.CreateTopic;
import dev.millrace.metadata.ControllerRequest.ProposeInSync;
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
public final class Rules {
  private final MetadataView view = new MetadataView();
  private final TopicRules topics =
      new TopicRules(new Controller.Limits(1, 1000, 1000, 1), this::newId);
  private final Upkeep upkeep = new Upkeep(topics, this::newId, 1);
  private final Map<Integer, NodeInfo> nodes = new TreeMap<>();
  private final Map<Integer, UUID> cleanRuns = new HashMap<>();
  private final Set<Integer> gone = new TreeSet<>();
  private final Set<Integer> unheard = new TreeSet<>();
  private long ids;
  private long nowMs;

  /** Nodes 1 to {@code count}, all up. */
  public static Rules ofNodes(int count) {
    return onRacks(Collections.nCopies(count, null));
  }

  static Rules onRacks(List<String> racks) {
    var rules = new Rules();
    racks.forEach(rack -> rules.boot(rules.nodes.size() + 1, rules.newId(), rack));
    rules.review();
    return rules;
  }

  public Metadata metadata() {
    return view.current();
  }

  Placement placement(PartitionId id) {
    return metadata().require(id.topicId()).partitions().get(id.index());
  }

  public UUID runOf(int node) {
    return nodes.get(node).run();
  }

  Topic create(int partitions, int replicas) {
    String name = "t" + ids;
    var request = new CreateTopic(name, partitions, replicas, List.of(), List.of(), false);
    decide(revision -> topics.create(revision, request));
    return metadata().require(name);
  }

  /** A topic of one partition, with the default {@code min.insync.replicas}. */
  PartitionId createOn(Integer... replicas) {
    String name = "t" + ids;
    var request = new CreateTopic(name, null, null, List.of(List.of(replicas)), List.of(), false);
    decide(revision -> topics.create(revision, request));
    return metadata().require(name).partition(0);
  }

  void lose(Integer... lost) {
    gone.addAll(List.of(lost));
    unheard.removeAll(gone);
    review();
  }

  /** It is neither alive nor gone. */
  void hearNothingOf(int node) {
    unheard.add(node);
  }

  void returnCleanly(int node) {
    cleanRuns.put(node, runOf(node));
    returnAfterCrash(node);
  }

  public void returnAfterCrash(int node) {
    boot(node, nodes.get(node).folderId(), null);
    review();
  }

  /** A new node, or a known one that was wiped. */
  void startEmpty(int node) {
    boot(node, newId(), null);
    review();
  }

  void pass(long durationMs) {
    nowMs += durationMs;
    review();
  }

  /** As the leader would ask it, about the current placement. */
  ProposeInSync proposal(PartitionId id, Integer... inSync) {
    Map<Integer, UUID> runs = new TreeMap<>();
    Stream.of(inSync).forEach(node -> runs.put(node, runOf(node)));
    return new ProposeInSync(id, placement(id).leader(), placement(id).version(), runs);
  }

  void consider(ProposeInSync proposal) {
    decide(revision -> Elections.consider(revision, proposal));
  }

  void propose(PartitionId id, Integer... inSync) {
    consider(proposal(id, inSync));
  }

  /** Every replica that is up joins the in-sync set of every partition. */
  void catchUp() {
    metadata()
        .forEachPartition(
            (id, placement) ->
                propose(
                    id,
                    placement.replicas().stream()
                        .filter(metadata()::isUp)
                        .toArray(Integer[]::new)));
    review();
  }

  void decide(Consumer<Revision> rule) {
    var revision = new Revision(view.current());
    rule.accept(revision);
    if (!revision.changes().isEmpty()) {
      assertThat(view.apply(MetadataView.entryOf(revision.changes()))).isTrue();
    }
  }

  /** Until nothing changes any more. */
  void review() {
    for (long seen = -1; seen != metadata().version(); ) {
      seen = metadata().version();
      Map<Integer, Beat> alive = new TreeMap<>();
      for (NodeInfo node : nodes.values()) {
        if (!gone.contains(node.id()) && !unheard.contains(node.id())) {
          alive.put(node.id(), new Beat(node, Phase.READY, cleanRuns.get(node.id()), seen));
        }
      }
      decide(revision -> upkeep.review(revision, alive, gone, nowMs));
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
