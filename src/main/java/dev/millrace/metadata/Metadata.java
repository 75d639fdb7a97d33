package dev.millrace.metadata;

import dev.millrace.metadata.Change.ClusterFormed;
import dev.millrace.metadata.Change.MemberChanged;
import dev.millrace.metadata.Change.MemberRemoved;
import dev.millrace.metadata.Change.PartitionsAdded;
import dev.millrace.metadata.Change.PlacementsChanged;
import dev.millrace.metadata.Change.ProducerIdsReserved;
import dev.millrace.metadata.Change.SettingsChanged;
import dev.millrace.metadata.Change.TopicCreated;
import dev.millrace.metadata.Change.TopicDeleted;
import dev.millrace.metadata.Change.VersionReached;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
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
 * All the metadata at one moment. The controller changes a private copy; once published, it never
 * changes, and any thread may read it.
 */
public final class Metadata {
  static final int USUAL_REPLICAS = 3;

  private static final UUID NO_CLUSTER = new UUID(0, 0);
  private static final Access NO_ACCESS = new Access();

  private TopicTable topics = new TopicTable();
  private Map<String, StoredPipe> pipes = new TreeMap<>();
  private Map<Integer, Member> members = new TreeMap<>();
  private Set<UUID> removedFolders = new LinkedHashSet<>();
  private long version;
  private UUID clusterId = NO_CLUSTER;
  private long nextProducerId;

  /** Shared with the metadata that this was copied from, until it changes. */
  private Access access = NO_ACCESS;

  private boolean ownsAccess;
  private @Nullable Sight sight;

  /** Which topics someone may know of. */
  public interface Sight {
    boolean shows(String topic);

    /** For a topic that is not shown, whether it exists or not. */
    Refusal refusal(String topicOrId);
  }

  Metadata() {}

  /** The same metadata, without the topics that are out of sight, and without users and ACLs. */
  public Metadata through(Sight sight) {
    Metadata seen = new Metadata();
    seen.topics = topics;
    seen.pipes = pipes;
    seen.members = members;
    seen.removedFolders = removedFolders;
    seen.version = version;
    seen.clusterId = clusterId;
    seen.sight = sight;
    return seen;
  }

  public Access access() {
    return access;
  }

  /** How many entries led to this. */
  public long version() {
    return version;
  }

  public UUID clusterId() {
    return clusterId;
  }

  /** In order of name. */
  public Collection<Topic> topics() {
    return sight == null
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

  /** Whether such a topic would be out of sight. It says nothing of whether there is one. */
  public boolean hides(String name) {
    return sight != null && !sight.shows(name);
  }

  /** An id cannot be guessed, so its holder may learn that the topic exists. */
  public boolean hides(UUID id) {
    Topic topic = topics.find(id);
    return topic != null && hides(topic.name());
  }

  public Topic require(String name) {
    Topic topic = find(name);
    if (topic == null) {
      if (sight != null && hides(name)) {
        throw sight.refusal(name);
      }
      throw new Refusal(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, "There is no topic named " + name);
    }
    return topic;
  }

  public Topic require(UUID id) {
    Topic topic = find(id);
    if (topic == null) {
      if (sight != null && hides(id)) {
        throw sight.refusal(id.toString());
      }
      throw new Refusal(ErrorCode.UNKNOWN_TOPIC_ID, "There is no topic with id " + id);
    }
    return topic;
  }

  /** {@link Placement#NO_LEADER} if the partition has none, or its topic does not exist. */
  public int leaderOf(String topicName, int partition) {
    Topic topic = find(topicName);
    return topic == null ? Placement.NO_LEADER : topic.partitions().get(partition).leader();
  }

  /** Only this, never a topic's mere absence, allows its files to be removed. */
  public boolean wasDeleted(UUID topicId) {
    return topics.deleted().contains(topicId);
  }

  /** By name, and in that order. */
  public Map<String, StoredPipe> pipes() {
    return Collections.unmodifiableMap(pipes);
  }

  /** In order of number. */
  public Collection<Member> members() {
    return Collections.unmodifiableCollection(members.values());
  }

  public @Nullable Member member(int node) {
    return members.get(node);
  }

  /** Whether the node is a member and not fenced. */
  public boolean isUp(int node) {
    Member member = members.get(node);
    return member != null && !member.fenced();
  }

  /** Whether this is the run that the node is registered with. */
  public boolean isRunning(int node, UUID run) {
    Member member = members.get(node);
    return member != null && member.node().run().equals(run);
  }

  public boolean wasRemoved(UUID folderId) {
    return removedFolders.contains(folderId);
  }

  /** For a topic that is created without a number. */
  public int defaultReplicas(int configuredNodes) {
    int staying = (int) members.values().stream().filter(member -> !member.leaving()).count();
    // Once a node has been removed, a config file may well list more nodes than there are.
    return Math.min(
        USUAL_REPLICAS, removedFolders.isEmpty() ? Math.max(configuredNodes, staying) : staying);
  }

  public void forEachPartition(BiConsumer<PartitionId, Placement> action) {
    for (Topic topic : List.copyOf(topics())) {
      for (int index = 0; index < topic.partitions().size(); index++) {
        action.accept(topic.partition(index), topic.partitions().get(index));
      }
    }
  }

  List<Integer> upNodes() {
    return members.keySet().stream().filter(this::isUp).toList();
  }

  /** Just the nodes. */
  Metadata withoutTopics() {
    Metadata nodes = new Metadata();
    nodes.members.putAll(members);
    return nodes;
  }

  Metadata after(List<Change> changes) {
    Metadata next = copy();
    changes.forEach(next::apply);
    return next;
  }

  public boolean isFormed() {
    return !clusterId.equals(NO_CLUSTER);
  }

  long nextProducerId() {
    return nextProducerId;
  }

  /** Without the internal topics'. */
  int partitionCount() {
    return topics.partitionCount();
  }

  Metadata copy() {
    Metadata copy = new Metadata();
    copy.topics = topics.copy();
    copy.pipes.putAll(pipes);
    copy.members.putAll(members);
    copy.removedFolders.addAll(removedFolders);
    copy.access = access;
    copy.version = version;
    copy.clusterId = clusterId;
    copy.nextProducerId = nextProducerId;
    return copy;
  }

  /** The fewest changes that lead from nothing to this. */
  List<Change> snapshot() {
    List<Change> changes = new ArrayList<>();
    changes.add(new VersionReached(version));
    removedFolders.forEach(id -> changes.add(new MemberRemoved(id)));
    members.values().forEach(member -> changes.add(new MemberChanged(member)));
    changes.add(new ClusterFormed(clusterId));
    changes.add(new ProducerIdsReserved(nextProducerId));
    pipes.values().forEach(pipe -> changes.add(new Change.PipeStored(pipe)));
    topics.deleted().forEach(id -> changes.add(new TopicDeleted(id)));
    topics.all().forEach(topic -> changes.add(new TopicCreated(topic)));
    access.snapshot().forEach(change -> changes.add(new Change.AccessChanged(change)));
    return changes;
  }

  /** The same live and on loading. */
  void apply(Change change) {
    if (change instanceof VersionReached reached) {
      version = reached.version();
    } else if (change instanceof ClusterFormed formed) {
      clusterId = formed.clusterId();
    } else if (change instanceof TopicCreated created) {
      topics.put(created.topic());
    } else if (change instanceof PartitionsAdded added) {
      Topic topic = require(added.topicId());
      List<Placement> partitions = new ArrayList<>(topic.partitions());
      partitions.addAll(added.added());
      topics.put(topic.withPartitions(partitions));
    } else if (change instanceof SettingsChanged changed) {
      topics.put(require(changed.topicId()).withSettings(changed.settings()));
    } else if (change instanceof TopicDeleted gone) {
      topics.remove(gone.topicId());
    } else if (change instanceof Change.PipeStored stored) {
      pipes.put(stored.pipe().name(), stored.pipe());
    } else if (change instanceof Change.PipeDeleted gone) {
      pipes.remove(gone.name());
    } else if (change instanceof ProducerIdsReserved reserved) {
      nextProducerId = reserved.next();
    } else if (change instanceof PlacementsChanged changed) {
      Topic topic = require(changed.topicId());
      List<Placement> partitions = new ArrayList<>(topic.partitions());
      changed.byIndex().forEach(partitions::set);
      topics.put(topic.withPartitions(partitions));
    } else if (change instanceof MemberChanged changed) {
      members.put(changed.member().id(), changed.member());
    } else if (change instanceof Change.AccessChanged changed) {
      access = ownsAccess ? access : access.copy();
      ownsAccess = true;
      access.apply(changed.change());
    } else if (change instanceof MemberRemoved removed) {
      members.values().removeIf(member -> member.node().folderId().equals(removed.folderId()));
      removedFolders.add(removed.folderId());
    }
  }
}
