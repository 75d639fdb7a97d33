package dev.millrace.transaction.api;

import dev.millrace.model.PartitionId;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * What a transaction touches: partitions that it writes to, and groups whose offsets it commits.
 */
public record Parts(Set<PartitionId> partitions, Set<String> groups) {
  public static final Parts NONE = new Parts(Set.of(), Set.of());

  public static Parts of(Collection<PartitionId> partitions) {
    return new Parts(new LinkedHashSet<>(partitions), Set.of());
  }

  public static Parts ofGroup(String groupId) {
    return new Parts(Set.of(), Set.of(groupId));
  }

  public int count() {
    return partitions.size() + groups.size();
  }

  public Parts with(Parts others) {
    var all = new Parts(new LinkedHashSet<>(partitions), new LinkedHashSet<>(groups));
    all.partitions.addAll(others.partitions);
    all.groups.addAll(others.groups);
    return all;
  }

  public Parts without(Parts others) {
    var rest = new Parts(new LinkedHashSet<>(partitions), new LinkedHashSet<>(groups));
    rest.partitions.removeIf(others.partitions::contains);
    rest.groups.removeIf(others.groups::contains);
    return rest;
  }
}
