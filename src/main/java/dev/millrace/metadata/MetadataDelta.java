package dev.millrace.metadata;

import dev.millrace.metadata.controller.PartitionChangeBuilder;
import dev.millrace.model.PartitionId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;

/** The changes that will make up one entry, and the metadata as it would be after them. */
public final class MetadataDelta {
  private final List<MetadataChange> changes = new ArrayList<>();

  /** Gathered, because a topic's list of partitions is copied for every change to it. */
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

  public Metadata metadata() {
    pendingPartitions.forEach(
        (topicId, changed) -> record(new MetadataChange.PartitionsChanged(topicId, changed)));
    pendingPartitions.clear();
    return metadata;
  }

  /** As {@link #metadata}, but quick, for callers that do not look at placements. */
  public Metadata withoutPendingPartitions() {
    return metadata;
  }

  public void apply(MetadataChange change) {
    metadata();
    record(change);
  }

  public PartitionState partitionState(PartitionId id) {
    Topic topic = metadata.require(id.topicId());
    topic.partition(id.index());
    return pendingPartitions
        .getOrDefault(id.topicId(), Map.of())
        .getOrDefault(id.index(), topic.partitions().get(id.index()));
  }

  @SuppressWarnings("ReferenceEquality")
  public // An unchanged placement is the same object.
  void changePartition(PartitionId id, Consumer<PartitionChangeBuilder> steps) {
    PartitionState before = partitionState(id);
    var builder = new PartitionChangeBuilder(before, metadata.require(id.topicId()).settings());
    steps.accept(builder);
    PartitionState after = builder.build();
    if (after != before) {
      pendingPartitions
          .computeIfAbsent(id.topicId(), unused -> new TreeMap<>())
          .put(id.index(), after);
    }
  }

  /** Empty if nothing changed. */
  public List<MetadataChange> changes() {
    metadata();
    return changes;
  }

  private void record(MetadataChange change) {
    if (changes.isEmpty()) {
      metadata = metadata.copy();
      changes.add(new MetadataChange.VersionReached(version));
      metadata.apply(changes.get(0));
    }
    changes.add(change);
    metadata.apply(change);
  }
}
