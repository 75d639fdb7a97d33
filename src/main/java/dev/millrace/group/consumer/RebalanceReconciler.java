package dev.millrace.group.consumer;

import static java.util.Objects.requireNonNull;

import dev.millrace.group.api.MemberDescription.Detail;
import dev.millrace.group.api.MemberDescription.Role;
import dev.millrace.group.store.CurrentAssignment;
import dev.millrace.model.PartitionId;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The consumer protocol's rebalance: reconciles each member's current assignment with its target,
 * and never assigns a partition that another member still owns.
 */
final class RebalanceReconciler {
  private static final Comparator<PartitionId> ORDER =
      Comparator.comparing(PartitionId::topicId).thenComparingInt(PartitionId::index);

  private final TargetAssignment targets;
  private final Map<String, ConsumerGroupMember> members = new LinkedHashMap<>();
  private final Map<PartitionId, ConsumerGroupMember> owners = new HashMap<>();
  private final Set<PartitionId> freed = new LinkedHashSet<>();

  RebalanceReconciler(TargetAssignment targets) {
    this.targets = targets;
  }

  Collection<ConsumerGroupMember> members() {
    return members.values();
  }

  @Nullable ConsumerGroupMember find(String memberId) {
    return members.get(memberId);
  }

  void add(ConsumerGroupMember member) {
    members.put(member.id(), member);
    onAssignmentChanged(member, CurrentAssignment.EMPTY, member.assignment());
  }

  void remove(ConsumerGroupMember member) {
    members.remove(member.id());
    targets.remove(member.id());
    onAssignmentChanged(member, member.assignment(), CurrentAssignment.EMPTY);
  }

  /** Updates the partitions' owners after a change in a member's current assignment. */
  void onAssignmentChanged(
      ConsumerGroupMember member, CurrentAssignment before, CurrentAssignment after) {
    for (PartitionId partition : before.all()) {
      if (!after.all().contains(partition) && owners.remove(partition, member)) {
        freed.add(partition);
      }
    }
    after.all().forEach(partition -> owners.put(partition, member));
  }

  /**
   * Call this after loading: partitions that replayed records freed are not waiting for a new
   * owner.
   */
  void clearFreed() {
    freed.clear();
  }

  /** Computes the target assignment, and notifies every member that may have a step to take. */
  void reconcile() {
    Set<String> due = targets.compute(this::readerOf);
    do {
      for (PartitionId partition : freed) {
        String nextOwner = targets.ownerOf(partition);
        if (nextOwner != null) {
          due.add(nextOwner);
        }
      }
      freed.clear();
      due.forEach(id -> requireNonNull(members.get(id)).onTargetChanged());
      due.clear();
    } while (!freed.isEmpty());
  }

  /**
   * A member's assignment after its next step. It first revokes what it must, and only then gains
   * partitions.
   *
   * @param hasStopped whether the member is known to read none of the given partitions
   * @param epoch the epoch to record for partitions that it gains
   */
  CurrentAssignment nextAssignment(
      ConsumerGroupMember member, Predicate<Set<PartitionId>> hasStopped, int epoch) {
    CurrentAssignment assignment = member.assignment();
    if (assignment.isRevoking() && !hasStopped.test(assignment.revoking())) {
      return assignment;
    }
    Map<PartitionId, Integer> since =
        new LinkedHashMap<>(assignment.withoutRevoking().ownedSince());
    Set<PartitionId> target = targets.of(member.id());
    Set<PartitionId> toRevoke = new LinkedHashSet<>(since.keySet());
    toRevoke.removeAll(target);
    if (!toRevoke.isEmpty() && !hasStopped.test(toRevoke)) {
      return new CurrentAssignment(since, toRevoke);
    }
    since.keySet().removeAll(toRevoke);
    for (PartitionId partition : target) {
      if (owners.getOrDefault(partition, member).equals(member)) {
        since.putIfAbsent(partition, epoch);
      }
    }
    return new CurrentAssignment(since, Set.of());
  }

  boolean isOwned(PartitionId partition) {
    return owners.containsKey(partition);
  }

  boolean isReconciled(ConsumerGroupMember member) {
    CurrentAssignment assignment = member.assignment();
    return !assignment.isRevoking() && assignment.all().equals(targets.of(member.id()));
  }

  Role roleOf(ConsumerGroupMember member) {
    return member.assignment().all().isEmpty() ? Role.STANDBY : Role.ACTIVE;
  }

  Detail detailOf(
      ConsumerGroupMember member,
      int epoch,
      @Nullable String rackId,
      List<String> topics,
      String pattern) {
    return new Detail.Consumer(
        epoch, rackId, topics, pattern.isEmpty() ? null : pattern, sorted(targets.of(member.id())));
  }

  static List<PartitionId> sorted(Collection<PartitionId> partitions) {
    return partitions.stream().sorted(ORDER).toList();
  }

  private @Nullable String readerOf(PartitionId partition) {
    ConsumerGroupMember owner = owners.get(partition);
    return owner == null || owner.assignment().revoking().contains(partition) ? null : owner.id();
  }
}
