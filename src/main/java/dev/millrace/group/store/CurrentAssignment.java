package dev.millrace.group.store;

import dev.millrace.model.PartitionId;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/**
 * The partitions that a consumer-protocol member owns. No other member gets them meanwhile.
 *
 * @param ownedSince each partition, with the member epoch in which it was assigned
 * @param revoking the partitions, among those, that the member has been told to revoke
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
