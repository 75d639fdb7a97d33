package dev.millrace.metadata;

import dev.millrace.metadata.MetadataChange.ClusterFormed;
import dev.millrace.metadata.MetadataChange.NodeChanged;
import dev.millrace.metadata.MetadataChange.NodeRemoved;
import dev.millrace.metadata.MetadataChange.PartitionsAdded;
import dev.millrace.metadata.MetadataChange.PartitionsChanged;
import dev.millrace.metadata.MetadataChange.ProducerIdsAllocated;
import dev.millrace.metadata.MetadataChange.SettingsChanged;
import dev.millrace.metadata.MetadataChange.TopicCreated;
import dev.millrace.metadata.MetadataChange.TopicDeleted;
import dev.millrace.metadata.MetadataChange.VersionReached;
import dev.millrace.metadata.progress.NodeMark;
import dev.millrace.metadata.settings.TopicSettings;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * An image of all the metadata at one version. Only a {@link MetadataDelta} or a {@link Builder}
 * changes one, in a private copy. Once published an image never changes, and any thread may read
 * it.
 */
public final class Metadata {

  private static final UUID NO_CLUSTER = new UUID(0, 0);
  private static final AccessTable NO_ACCESS = new AccessTable();

  /** Version 0, before the first entry. */
  public static final Metadata EMPTY = new Metadata();

  private TopicTable topics = new TopicTable();
  private Map<String, StoredPipe> pipes = new TreeMap<>();
  private Map<Integer, NodeRegistration> registrations = new TreeMap<>();
  private Map<Integer, NodeMark> marks = new TreeMap<>();
  private Set<UUID> removedFolders = new LinkedHashSet<>();
  private MetadataHistory history = MetadataHistory.NONE;
  private long version;
  private UUID clusterId = NO_CLUSTER;
  private long nextProducerId;
  private boolean isBalanceDue;

  /** Shared with the metadata that this was copied from, until it changes. */
  private AccessTable access = NO_ACCESS;

  private boolean ownsAccess;
  private @Nullable TopicVisibility visibility;

  /** Which topics a principal may see. */
  public interface TopicVisibility {
    boolean isVisible(String topic);

    /**
     * Records a refusal, and gives its error, which is the same whether the topic exists or not.
     *
     * @param askedAs the name or id in the request, which is all that the error may tell
     */
    BrokerException refuse(String topic, String askedAs);
  }

  /**
   * Replays stored changes into one image, without the copy that {@link #after} makes each time.
   */
  public static final class Builder {
    private final Metadata image = new Metadata();

    public void apply(MetadataChange change) {
      image.apply(change);
    }

    /** The builder must not be used afterwards. */
    public Metadata build() {
      return image;
    }
  }

  private Metadata() {}

  /** The same metadata, without the hidden topics, and without users and ACLs. */
  public Metadata filteredBy(TopicVisibility visibility) {
    Metadata filtered = new Metadata();
    filtered.topics = topics;
    filtered.pipes = pipes;
    filtered.registrations = registrations;
    filtered.marks = marks;
    filtered.removedFolders = removedFolders;
    filtered.history = history;
    filtered.version = version;
    filtered.clusterId = clusterId;
    filtered.visibility = visibility;
    return filtered;
  }

  public AccessTable access() {
    return access;
  }

  /** How many entries of the metadata log have been applied. */
  public long version() {
    return version;
  }

  public MetadataHistory history() {
    return history;
  }

  public UUID clusterId() {
    return clusterId;
  }

  /** In order of name. */
  public Collection<Topic> topics() {
    return visibility == null
        ? topics.all()
        : topics.all().stream().filter(topic -> !hides(topic.name())).toList();
  }

  public @Nullable Topic find(String name) {
    return hides(name) ? null : topics.find(name);
  }

  public @Nullable Topic find(UUID id) {
    Topic topic = topics.find(id);
    return topic == null || hides(topic.name()) ? null : topic;
  }

  /** For the audit trail, so it names hidden topics too. */
  public String nameOrId(UUID id) {
    Topic topic = topics.find(id);
    return topic == null ? id.toString() : topic.name();
  }

  /** Like {@link #hides}, where the request is refused for it, which the audit trail records. */
  public boolean refuses(String name) {
    if (visibility == null || !hides(name)) {
      return false;
    }
    var unused = visibility.refuse(name, name);
    return true;
  }

  public boolean refuses(UUID id) {
    return hides(id) && refuses(nameOrId(id));
  }

  /** Whether a topic of this name would be hidden. It says nothing of whether the topic exists. */
  public boolean hides(String name) {
    return visibility != null && !visibility.isVisible(name);
  }

  /** An id cannot be guessed, so its holder may learn that the topic exists. */
  public boolean hides(UUID id) {
    Topic topic = topics.find(id);
    return topic != null && hides(topic.name());
  }

  public Topic require(String name) {
    Topic topic = find(name);
    if (topic == null) {
      if (visibility != null && hides(name)) {
        throw visibility.refuse(name, name);
      }
      throw new BrokerException(
          ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, "There is no topic named " + name);
    }
    return topic;
  }

  public Topic require(UUID id) {
    Topic topic = find(id);
    if (topic == null) {
      if (visibility != null && hides(id)) {
        throw visibility.refuse(nameOrId(id), id.toString());
      }
      throw new BrokerException(ErrorCode.UNKNOWN_TOPIC_ID, "There is no topic with id " + id);
    }
    return topic;
  }

  /** {@link PartitionState#NO_LEADER} if the partition has none, or its topic does not exist. */
  public int leaderOf(String topicName, int partition) {
    Topic topic = find(topicName);
    return topic == null ? PartitionState.NO_LEADER : topic.partitions().get(partition).leader();
  }

  /** Only a recorded deletion, never a topic's mere absence, allows its files to be removed. */
  public boolean wasDeleted(UUID topicId) {
    return topics.deleted().contains(topicId);
  }

  /** By name, and in that order. */
  public Map<String, StoredPipe> pipes() {
    return Collections.unmodifiableMap(pipes);
  }

  /** In order of node id. */
  public Collection<NodeRegistration> registrations() {
    return Collections.unmodifiableCollection(registrations.values());
  }

  public @Nullable NodeRegistration registration(int node) {
    return registrations.get(node);
  }

  /** The furthest that the node is known to have come, on any of its folders. */
  public NodeMark markOf(int node) {
    return marks.getOrDefault(node, NodeMark.NONE);
  }

  /** Whether the node is registered and not fenced. */
  public boolean isUp(int node) {
    NodeRegistration registration = registrations.get(node);
    return registration != null && !registration.fenced();
  }

  /** Whether the node is registered with this incarnation. */
  public boolean isRegistered(int node, UUID incarnation) {
    NodeRegistration registration = registrations.get(node);
    return registration != null && registration.node().incarnation().equals(incarnation);
  }

  public boolean wasRemoved(UUID folderId) {
    return removedFolders.contains(folderId);
  }

  /** The replication factor of a topic that is created without one. */
  public int defaultReplicas(int configuredNodes) {
    int staying =
        (int)
            registrations.values().stream().filter(registration -> !registration.leaving()).count();
    // Once a node has been removed, a config file may well list more nodes than there are.
    return Math.min(
        TopicSettings.DEFAULT_REPLICAS,
        removedFolders.isEmpty() ? Math.max(configuredNodes, staying) : staying);
  }

  public void forEachPartition(BiConsumer<PartitionId, PartitionState> action) {
    for (Topic topic : List.copyOf(topics())) {
      for (int index = 0; index < topic.partitions().size(); index++) {
        action.accept(topic.partition(index), topic.partitions().get(index));
      }
    }
  }

  /** The partitions that the node has a replica of. */
  public Set<PartitionId> partitionsOn(int node) {
    Set<PartitionId> assigned = new LinkedHashSet<>();
    forEachPartition(
        (id, state) -> {
          if (state.replicas().contains(node)) {
            assigned.add(id);
          }
        });
    return assigned;
  }

  public List<Integer> upNodes() {
    return registrations.keySet().stream().filter(this::isUp).toList();
  }

  /** A copy with only the node registrations. */
  public Metadata withoutTopics() {
    Metadata nodes = new Metadata();
    nodes.registrations.putAll(registrations);
    return nodes;
  }

  /** A new image, with the changes applied. */
  public Metadata after(List<MetadataChange> changes) {
    Metadata next = copy();
    changes.forEach(next::apply);
    return next;
  }

  public boolean isFormed() {
    return !clusterId.equals(NO_CLUSTER);
  }

  public long nextProducerId() {
    return nextProducerId;
  }

  /** Whether a node has joined that has yet to be given its share of the replicas. */
  public boolean isBalanceDue() {
    return isBalanceDue;
  }

  /** The number of topics, without the internal ones. */
  public int userTopicCount() {
    return topics.userTopicCount();
  }

  /** The number of partitions, without those of internal topics. */
  public int partitionCount() {
    return topics.partitionCount();
  }

  Metadata copy() {
    Metadata copy = new Metadata();
    copy.topics = topics.copy();
    copy.pipes.putAll(pipes);
    copy.registrations.putAll(registrations);
    copy.marks.putAll(marks);
    copy.removedFolders.addAll(removedFolders);
    copy.history = history;
    copy.access = access;
    copy.version = version;
    copy.clusterId = clusterId;
    copy.nextProducerId = nextProducerId;
    copy.isBalanceDue = isBalanceDue;
    return copy;
  }

  /** The fewest changes that rebuild this image from an empty one. */
  public List<MetadataChange> snapshot() {
    List<MetadataChange> changes = new ArrayList<>();
    changes.add(new VersionReached(version));
    removedFolders.forEach(id -> changes.add(new NodeRemoved(id)));
    registrations.values().forEach(registration -> changes.add(new NodeChanged(registration)));
    if (!history.equals(MetadataHistory.NONE)) {
      changes.add(new MetadataChange.HistoryKept(history));
    }
    marks.forEach((node, mark) -> changes.add(new MetadataChange.NodeMarked(node, mark)));
    changes.add(new ClusterFormed(clusterId));
    changes.add(new ProducerIdsAllocated(nextProducerId));
    if (isBalanceDue) {
      changes.add(new MetadataChange.BalanceDue(true));
    }
    pipes.values().forEach(pipe -> changes.add(new MetadataChange.PipeStored(pipe)));
    topics.deleted().forEach(id -> changes.add(new TopicDeleted(id)));
    for (Topic topic : topics.all()) {
      changes.add(
          new TopicCreated(
              new Topic(topic.id(), topic.name(), topic.partitions(), topic.settings())));
      if (topic.placement() != Placement.UNRECORDED) {
        changes.add(new MetadataChange.PlacementChanged(topic.id(), topic.placement()));
      }
      topic
          .increases()
          .all()
          .forEach(each -> changes.add(new MetadataChange.IncreaseRecorded(topic.id(), each)));
      if (topic.isIncreasing()) {
        changes.add(new MetadataChange.IncreaseMarked(topic.id(), topic.increaseBegunAt()));
      }
    }
    access.snapshot().forEach(change -> changes.add(new MetadataChange.AccessChanged(change)));
    return changes;
  }

  /** Both live changes and replayed ones go through here. */
  void apply(MetadataChange change) {
    if (change instanceof VersionReached reached) {
      version = reached.version();
    } else if (change instanceof ClusterFormed formed) {
      clusterId = formed.clusterId();
    } else if (change instanceof TopicCreated created) {
      topics.put(created.topic());
    } else if (change instanceof PartitionsAdded added) {
      Topic topic = require(added.topicId());
      List<PartitionState> partitions = new ArrayList<>(topic.partitions());
      partitions.addAll(added.added());
      topics.put(topic.withPartitions(partitions));
    } else if (change instanceof MetadataChange.IncreaseMarked marked) {
      Topic topic = require(marked.topicId());
      topics.put(topic.withIncreases(topic.increases(), marked.begunAt()));
    } else if (change instanceof MetadataChange.IncreaseRecorded recorded) {
      Topic topic = require(recorded.topicId());
      topics.put(
          topic.withIncreases(topic.increases().and(recorded.increase()), topic.increaseBegunAt()));
    } else if (change instanceof SettingsChanged changed) {
      Topic before = require(changed.topicId());
      Topic after = before.withSettings(changed.settings());
      history = history.afterChange(before, after, version);
      topics.put(after);
    } else if (change instanceof MetadataChange.HistoryKept kept) {
      history = kept.history();
    } else if (change instanceof MetadataChange.PlacementChanged changed) {
      topics.put(require(changed.topicId()).withPlacement(changed.placement()));
    } else if (change instanceof MetadataChange.BalanceDue due) {
      isBalanceDue = due.isDue();
    } else if (change instanceof TopicDeleted gone) {
      topics.remove(gone.topicId());
    } else if (change instanceof MetadataChange.PipeStored stored) {
      pipes.put(stored.pipe().name(), stored.pipe());
    } else if (change instanceof MetadataChange.PipeDeleted gone) {
      pipes.remove(gone.name());
    } else if (change instanceof ProducerIdsAllocated allocated) {
      nextProducerId = allocated.next();
    } else if (change instanceof PartitionsChanged changed) {
      Topic topic = require(changed.topicId());
      List<PartitionState> partitions = new ArrayList<>(topic.partitions());
      changed.byIndex().forEach(partitions::set);
      topics.put(topic.withPartitions(partitions));
    } else if (change instanceof NodeChanged changed) {
      NodeInfo node = changed.registration().node();
      if (!isRegistered(node.id(), node.incarnation())) {
        history = history.afterStartOf(node.incarnation());
      }
      registrations.put(node.id(), changed.registration());
    } else if (change instanceof MetadataChange.AccessChanged changed) {
      access = ownsAccess ? access : access.copy();
      ownsAccess = true;
      access.apply(changed.change());
    } else if (change instanceof MetadataChange.NodeMarked marked) {
      marks.put(marked.node(), marked.mark());
    } else if (change instanceof NodeRemoved removed) {
      registrations
          .values()
          .removeIf(registration -> registration.node().folderId().equals(removed.folderId()));
      marks.keySet().retainAll(registrations.keySet());
      removedFolders.add(removed.folderId());
    }
  }
}
