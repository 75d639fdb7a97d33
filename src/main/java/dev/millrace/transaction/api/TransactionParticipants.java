package dev.millrace.transaction.api;

import dev.millrace.model.PartitionId;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * What a transaction touches: partitions that it writes to, and groups whose offsets it commits.
 */
public record TransactionParticipants(Set<PartitionId> partitions, Set<String> groups) {
  public static final TransactionParticipants NONE =
      new TransactionParticipants(Set.of(), Set.of());

  public static TransactionParticipants of(Collection<PartitionId> partitions) {
    return new TransactionParticipants(new LinkedHashSet<>(partitions), Set.of());
  }

  public static TransactionParticipants ofGroup(String groupId) {
    return new TransactionParticipants(Set.of(), Set.of(groupId));
  }

  public int count() {
    return partitions.size() + groups.size();
  }

  public TransactionParticipants with(TransactionParticipants others) {
    var all =
        new TransactionParticipants(new LinkedHashSet<>(partitions), new LinkedHashSet<>(groups));
    all.partitions.addAll(others.partitions);
    all.groups.addAll(others.groups);
    return all;
  }

  public TransactionParticipants without(TransactionParticipants others) {
    var rest =
        new TransactionParticipants(new LinkedHashSet<>(partitions), new LinkedHashSet<>(groups));
    rest.partitions.removeIf(others.partitions::contains);
    rest.groups.removeIf(others.groups::contains);
    return rest;
  }
}
