package dev.millrace.metadata;

import dev.millrace.metadata.Change.ClusterFormed;
import dev.millrace.metadata.Change.NodeStarted;
import dev.millrace.metadata.Change.PartitionsAdded;
import dev.millrace.metadata.Change.ProducerIdsReserved;
import dev.millrace.metadata.Change.SettingsChanged;
import dev.millrace.metadata.Change.TopicCreated;
import dev.millrace.metadata.Change.TopicDeleted;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * All the metadata at one moment. The controller changes a private copy; once published, it never
 * changes, and any thread may read it.
 */
public final class Metadata {
  private static final UUID NO_CLUSTER = new UUID(0, 0);

  /** How many deletions are remembered, so that one cut short by a crash can be finished. */
  private static final int REMEMBERED_DELETIONS = 10_000;

  private final Map<String, Topic> byName = new TreeMap<>();
  private final Map<UUID, Topic> byId = new HashMap<>();
  private final Set<UUID> deleted = new LinkedHashSet<>();
  private UUID clusterId = NO_CLUSTER;
  private long nextProducerId;
  private int partitionCount;

  Metadata() {}

  public UUID clusterId() {
    return clusterId;
  }

  /** In order of name. */
  public Collection<Topic> topics() {
    return Collections.unmodifiableCollection(byName.values());
  }

  public @Nullable Topic find(String name) {
    return byName.get(name);
  }

  public @Nullable Topic find(UUID id) {
    return byId.get(id);
  }

  public Topic require(String name) {
    Topic topic = find(name);
    if (topic == null) {
      throw new Refusal(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, "There is no topic named " + name);
    }
    return topic;
  }

  public Topic require(UUID id) {
    Topic topic = find(id);
    if (topic == null) {
      throw new Refusal(ErrorCode.UNKNOWN_TOPIC_ID, "There is no topic with id " + id);
    }
    return topic;
  }

  /** Only this, never a topic's mere absence, allows its files to be removed. */
  public boolean wasDeleted(UUID topicId) {
    return deleted.contains(topicId);
  }

  boolean isFormed() {
    return !clusterId.equals(NO_CLUSTER);
  }

  long nextProducerId() {
    return nextProducerId;
  }

  int partitionCount() {
    return partitionCount;
  }

  Metadata copy() {
    Metadata copy = new Metadata();
    copy.byName.putAll(byName);
    copy.byId.putAll(byId);
    copy.deleted.addAll(deleted);
    copy.clusterId = clusterId;
    copy.nextProducerId = nextProducerId;
    copy.partitionCount = partitionCount;
    return copy;
  }

  /** The fewest changes that lead from nothing to this. */
  List<Change> snapshot() {
    List<Change> changes = new ArrayList<>();
    changes.add(new ClusterFormed(clusterId));
    changes.add(new ProducerIdsReserved(nextProducerId));
    deleted.forEach(id -> changes.add(new TopicDeleted(id)));
    byName.values().forEach(topic -> changes.add(new TopicCreated(topic)));
    return changes;
  }

  /** The same live and on loading. */
  void apply(Change change) {
    if (change instanceof ClusterFormed formed) {
      clusterId = formed.clusterId();
    } else if (change instanceof TopicCreated created) {
      put(created.topic());
    } else if (change instanceof PartitionsAdded added) {
      Topic topic = require(added.topicId());
      List<Placement> partitions = new ArrayList<>(topic.partitions());
      partitions.addAll(added.added());
      put(topic.withPartitions(partitions));
    } else if (change instanceof SettingsChanged changed) {
      put(require(changed.topicId()).withSettings(changed.settings()));
    } else if (change instanceof TopicDeleted gone) {
      remove(gone.topicId());
    } else if (change instanceof ProducerIdsReserved reserved) {
      nextProducerId = reserved.next();
    } else if (change instanceof NodeStarted started) {
      List.copyOf(byId.values()).forEach(topic -> renewEpochs(topic, started.node()));
    }
  }

  private void renewEpochs(Topic topic, int leader) {
    put(
        topic.withPartitions(
            topic.partitions().stream()
                .map(each -> each.leader() == leader ? each.withNextEpoch() : each)
                .toList()));
  }

  private void put(Topic topic) {
    Topic before = byId.put(topic.id(), topic);
    byName.put(topic.name(), topic);
    partitionCount += topic.partitions().size() - (before == null ? 0 : before.partitions().size());
  }

  private void remove(UUID topicId) {
    Topic topic = byId.remove(topicId);
    if (topic != null) {
      byName.remove(topic.name());
      partitionCount -= topic.partitions().size();
    }
    deleted.add(topicId);
    if (deleted.size() > REMEMBERED_DELETIONS) {
      deleted.remove(deleted.iterator().next());
    }
  }
}
