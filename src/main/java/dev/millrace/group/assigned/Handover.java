package dev.millrace.group.assigned;

import static java.util.Objects.requireNonNull;

import dev.millrace.group.api.MemberDescription.Detail;
import dev.millrace.group.api.MemberDescription.Role;
import dev.millrace.group.store.Holding;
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

/** Moves members toward their targets, and never gives out a partition that another still holds. */
final class Handover {
  private static final Comparator<PartitionId> ORDER =
      Comparator.comparing(PartitionId::topicId).thenComparingInt(PartitionId::index);

  private final Targets targets;
  private final Map<String, Member> members = new LinkedHashMap<>();
  private final Map<PartitionId, Member> holders = new HashMap<>();
  private final Set<PartitionId> freed = new LinkedHashSet<>();

  Handover(Targets targets) {
    this.targets = targets;
  }

  Collection<Member> members() {
    return members.values();
  }

  @Nullable Member find(String memberId) {
    return members.get(memberId);
  }

  void add(Member member) {
    members.put(member.id(), member);
    moved(member, Holding.NOTHING, member.holding());
  }

  void remove(Member member) {
    members.remove(member.id());
    targets.remove(member.id());
    moved(member, member.holding(), Holding.NOTHING);
  }

  /** Takes note of a change in what a member holds. */
  void moved(Member member, Holding before, Holding after) {
    for (PartitionId partition : before.all()) {
      if (!after.all().contains(partition) && holders.remove(partition, member)) {
        freed.add(partition);
      }
    }
    after.all().forEach(partition -> holders.put(partition, member));
  }

  /** Nothing is on its way while a log is being read, however much its records moved. */
  void forgetFreed() {
    freed.clear();
  }

  /** Brings the targets up to date, and nudges every member that may now have a step to take. */
  void settle() {
    Set<String> due = targets.balance(this::readerOf);
    do {
      for (PartitionId partition : freed) {
        String heir = targets.ownerOf(partition);
        if (heir != null) {
          due.add(heir);
        }
      }
      freed.clear();
      due.forEach(id -> requireNonNull(members.get(id)).nudge());
      due.clear();
    } while (!freed.isEmpty());
  }

  /**
   * What a member holds after its next step. It first gives up what it must, and only then gains.
   *
   * @param hasStopped whether the member is known to read none of these
   * @param epoch what to note for partitions that it gains
   */
  Holding next(Member member, Predicate<Set<PartitionId>> hasStopped, int epoch) {
    Holding holding = member.holding();
    if (holding.isRevoking() && !hasStopped.test(holding.revoking())) {
      return holding;
    }
    Map<PartitionId, Integer> since = new LinkedHashMap<>(holding.released().since());
    Set<PartitionId> target = targets.of(member.id());
    Set<PartitionId> surplus = new LinkedHashSet<>(since.keySet());
    surplus.removeAll(target);
    if (!surplus.isEmpty() && !hasStopped.test(surplus)) {
      return new Holding(since, surplus);
    }
    since.keySet().removeAll(surplus);
    for (PartitionId partition : target) {
      if (holders.getOrDefault(partition, member).equals(member)) {
        since.putIfAbsent(partition, epoch);
      }
    }
    return new Holding(since, Set.of());
  }

  boolean isHeld(PartitionId partition) {
    return holders.containsKey(partition);
  }

  boolean isOnTarget(Member member) {
    Holding holding = member.holding();
    return !holding.isRevoking() && holding.all().equals(targets.of(member.id()));
  }

  Role roleOf(Member member) {
    return member.holding().all().isEmpty() ? Role.STANDBY : Role.ACTIVE;
  }

  Detail detailOf(
      Member member, int epoch, @Nullable String rackId, List<String> topics, String pattern) {
    return new Detail.Assigned(
        epoch, rackId, topics, pattern.isEmpty() ? null : pattern, sorted(targets.of(member.id())));
  }

  static List<PartitionId> sorted(Collection<PartitionId> partitions) {
    return partitions.stream().sorted(ORDER).toList();
  }

  private @Nullable String readerOf(PartitionId partition) {
    Member holder = holders.get(partition);
    return holder == null || holder.holding().revoking().contains(partition) ? null : holder.id();
  }
}
