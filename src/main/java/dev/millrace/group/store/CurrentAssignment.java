package dev.millrace.group.store;

import dev.millrace.model.PartitionId;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/**
 * The partitions that are a member's, and so nobody else's.
 *
 * @param ownedSince each partition, with the member's epoch when it got it
 * @param revoking those of them that it has been told to give up
 */
public record CurrentAssignment(Map<PartitionId, Integer> ownedSince, Set<PartitionId> revoking) {
  public static final CurrentAssignment EMPTY = new CurrentAssignment(Map.of(), Set.of());

  public Set<PartitionId> all() {
    return ownedSince.keySet();
  }

  /** What the member should be reading. */
  public Set<PartitionId> retained() {
    Set<PartitionId> retained = new LinkedHashSet<>(all());
    retained.removeAll(revoking);
    return retained;
  }

  public boolean isRevoking() {
    return !revoking.isEmpty();
  }

  /** The same without what is being revoked. */
  public CurrentAssignment withoutRevoking() {
    Map<PartitionId, Integer> rest = new LinkedHashMap<>(ownedSince);
    rest.keySet().removeAll(revoking);
    return new CurrentAssignment(rest, Set.of());
  }
}
