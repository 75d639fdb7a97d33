package dev.millrace.partition;

import dev.millrace.bus.Address;
import dev.millrace.metadata.Member;
import dev.millrace.model.PartitionId;
import java.util.HashMap;
import java.util.Map;

/** Gives each partition that one verticle follows to the fetcher for its leader's verticle. */
final class Fetchers {
  /** Under each version of the placement, the tail is announced anew. */
  private record Assignment(Fetcher fetcher, int placementVersion) {}

  private final Surroundings around;
  private final Map<Address, Fetcher> byLeader = new HashMap<>();
  private final Map<PartitionId, Assignment> assigned = new HashMap<>();

  Fetchers(Surroundings around) {
    this.around = around;
  }

  /** Tells the leader, if this node follows one, of a change that no shipment has caused. */
  void announceAnew(Partition partition) {
    Assignment assignment = assigned.get(partition.id());
    if (assignment != null && partition.isFollowing()) {
      assignment.fetcher().remove(partition);
      assignment.fetcher().add(partition);
    }
  }

  /** Call it whenever the partition's role may have changed. */
  void update(Partition partition) {
    Member leader =
        partition.isFollowing()
            ? around.view().current().member(partition.placement().leader())
            : null;
    Assignment wanted = null;
    if (leader != null) {
      Fetcher fetcher =
          byLeader.computeIfAbsent(
              leader.node().ownerOf(partition.id()), to -> new Fetcher(around, to));
      wanted = new Assignment(fetcher, partition.placement().version());
    }
    Assignment before =
        wanted == null ? assigned.remove(partition.id()) : assigned.put(partition.id(), wanted);
    if (before != null && !before.equals(wanted)) {
      before.fetcher().remove(partition);
    }
    if (wanted != null && !wanted.equals(before)) {
      wanted.fetcher().add(partition);
    }
  }
}
