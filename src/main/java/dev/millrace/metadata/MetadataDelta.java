package dev.millrace.metadata;

import dev.millrace.model.PartitionId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/**
 * The changes that the controller is deciding for one entry of the metadata log, and the metadata
 * as it would be after them. Each change is checked against the {@link MetadataInvariants}.
 */
public final class MetadataDelta {
  private final List<MetadataChange> changes = new ArrayList<>();

  /** Batched by topic, because applying a change copies the topic's whole list of partitions. */
  private final Map<UUID, Map<Integer, PartitionState>> pendingPartitions = new LinkedHashMap<>();

  private final long version;
  private Metadata metadata;

  public MetadataDelta(Metadata base) {
    metadata = base;
    version = base.version() + 1;
  }

  /** The version that the metadata will have. */
  public long version() {
    return version;
  }

  /** The metadata with all the changes so far. */
  public Metadata metadata() {
    applyPendingPartitions();
    return metadata;
  }

  /** As {@link #metadata}, but cheap, for callers that do not look at the partitions' states. */
  public Metadata withStalePartitionStates() {
    return metadata;
  }

  /**
   * Throws a {@link MetadataInvariants.Violation}, and changes nothing, if the change is not valid.
   */
  public void apply(MetadataChange change) {
    MetadataInvariants.check(metadata(), change);
    add(change);
  }

  /** With all the changes so far. Refuses an unknown partition. */
  public PartitionState partitionState(PartitionId id) {
    Topic topic = metadata.require(id.topicId());
    topic.partition(id.index());
    return pendingPartitions
        .getOrDefault(id.topicId(), Map.of())
        .getOrDefault(id.index(), topic.partitions().get(id.index()));
  }

  /**
   * Throws a {@link MetadataInvariants.Violation}, and changes nothing, if the state is not valid.
   */
  public void updatePartition(PartitionId id, PartitionState next) {
    PartitionState current = partitionState(id);
    MetadataInvariants.checkTransition(metadata.require(id.topicId()), id.index(), current, next);
    pendingPartitions
        .computeIfAbsent(id.topicId(), unused -> new TreeMap<>())
        .put(id.index(), next);
  }

  /** The entry for the metadata log. Empty if nothing changed. */
  public List<MetadataChange> changes() {
    applyPendingPartitions();
    return changes;
  }

  private void applyPendingPartitions() {
    pendingPartitions.forEach(
        (topicId, changed) -> add(new MetadataChange.PartitionsChanged(topicId, changed)));
    pendingPartitions.clear();
  }

  private void add(MetadataChange change) {
    if (changes.isEmpty()) {
      metadata = metadata.copy();
      changes.add(new MetadataChange.VersionReached(version));
      metadata.apply(changes.get(0));
    }
    changes.add(change);
    metadata.apply(change);
  }
}
