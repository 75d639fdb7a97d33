package dev.millrace.metadata;

import dev.millrace.model.PartitionId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;

/** The changes that will make up one entry, and the metadata as it would be after them. */
final class Revision {
  private final List<Change> changes = new ArrayList<>();

  /** Gathered, because a topic's list of partitions is copied for every change to it. */
  private final Map<UUID, Map<Integer, Placement>> placements = new LinkedHashMap<>();

  private final long version;
  private Metadata metadata;

  Revision(Metadata base) {
    metadata = base;
    version = base.version() + 1;
  }

  /** The version that the metadata will have. */
  long version() {
    return version;
  }

  Metadata metadata() {
    placements.forEach(
        (topicId, changed) -> record(new Change.PlacementsChanged(topicId, changed)));
    placements.clear();
    return metadata;
  }

  /** As {@link #metadata}, but quick, for callers that do not look at placements. */
  Metadata members() {
    return metadata;
  }

  void apply(Change change) {
    metadata();
    record(change);
  }

  Placement placement(PartitionId id) {
    Topic topic = metadata.require(id.topicId());
    topic.partition(id.index());
    return placements
        .getOrDefault(id.topicId(), Map.of())
        .getOrDefault(id.index(), topic.partitions().get(id.index()));
  }

  @SuppressWarnings("ReferenceEquality") // An unchanged placement is the same object.
  void place(PartitionId id, Consumer<Placing> steps) {
    Placement before = placement(id);
    var placing = new Placing(before, metadata.require(id.topicId()).settings());
    steps.accept(placing);
    Placement after = placing.done();
    if (after != before) {
      placements.computeIfAbsent(id.topicId(), unused -> new TreeMap<>()).put(id.index(), after);
    }
  }

  /** Empty if nothing changed. */
  List<Change> changes() {
    metadata();
    return changes;
  }

  private void record(Change change) {
    if (changes.isEmpty()) {
      metadata = metadata.copy();
      changes.add(new Change.VersionReached(version));
      metadata.apply(changes.get(0));
    }
    changes.add(change);
    metadata.apply(change);
  }
}
