package dev.millrace.group.store;

import dev.millrace.model.PartitionId;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/**
 * The partitions that are a member's, and so nobody else's.
 *
 * @param since each partition, with the member's epoch when it got it
 * @param revoking those of them that it has been told to give up
 */
public record Holding(Map<PartitionId, Integer> since, Set<PartitionId> revoking) {
  public static final Holding NOTHING = new Holding(Map.of(), Set.of());

  public Set<PartitionId> all() {
    return since.keySet();
  }

  /** What the member should be reading. */
  public Set<PartitionId> kept() {
    Set<PartitionId> kept = new LinkedHashSet<>(all());
    kept.removeAll(revoking);
    return kept;
  }

  public boolean isRevoking() {
    return !revoking.isEmpty();
  }

  /** The same without what is being revoked. */
  public Holding released() {
    Map<PartitionId, Integer> rest = new LinkedHashMap<>(since);
    rest.keySet().removeAll(revoking);
    return new Holding(rest, Set.of());
  }
}
