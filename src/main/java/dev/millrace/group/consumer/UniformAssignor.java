package dev.millrace.group.consumer;

import static java.util.Objects.requireNonNull;

import dev.millrace.model.PartitionId;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A sticky, incremental assignor: it moves as few partitions as it can, and its work is in
 * proportion to what moves. Once balanced, no member could take a partition from one that has two
 * more than it has.
 */
final class UniformAssignor {
  /** How many of a donor's topics are compared for the one that it can best spare. */
  private static final int TOPICS_COMPARED = 16;

  private final Map<String, MemberLoad> members = new HashMap<>();
  private final Map<UUID, SubscribedTopic> subscribedTopics = new HashMap<>();
  private final Map<PartitionId, MemberLoad> owners = new HashMap<>();
  private final Set<PartitionId> unassigned = new LinkedHashSet<>();

  /**
   * Among equal loads the oldest member takes first, and the newest, whose assignment is least
   * settled, gives first.
   */
  private final NavigableSet<MemberLoad> byLoad =
      new TreeSet<>(
          Comparator.<MemberLoad>comparingInt(member -> member.load)
              .thenComparingLong(member -> member.order));

  private final Set<MemberLoad> mayTake = new LinkedHashSet<>();
  private final Set<MemberLoad> mayGive = new LinkedHashSet<>();
  private final Set<String> changed = new LinkedHashSet<>();
  private final ToIntFunction<UUID> partitionsOf;
  private long membersAdded;

  UniformAssignor(ToIntFunction<UUID> partitionsOf) {
    this.partitionsOf = partitionsOf;
  }

  /** Adds a member, or changes its topics. */
  void subscribe(String memberId, Set<UUID> topics) {
    MemberLoad member = members.computeIfAbsent(memberId, id -> new MemberLoad(id, membersAdded++));
    byLoad.add(member);
    for (UUID topic : topics) {
      if (!member.topics.contains(topic)) {
        SubscribedTopic subscribed =
            subscribedTopics.computeIfAbsent(topic, unused -> new SubscribedTopic());
        subscribed.subscribers++;
        grow(topic, subscribed);
      }
    }
    for (UUID topic : member.topics) {
      if (!topics.contains(topic)) {
        unsubscribe(member, topic);
      }
    }
    member.topics = topics;
    mayTake.add(member);
    changed.add(memberId);
  }

  void remove(String memberId) {
    subscribe(memberId, Set.of());
    MemberLoad member = requireNonNull(members.remove(memberId));
    byLoad.remove(member);
    mayTake.remove(member);
    mayGive.remove(member);
    changed.remove(memberId);
  }

  void addNewPartitions() {
    subscribedTopics.forEach(this::grow);
  }

  /**
   * Returns the members whose partitions have changed since the last call.
   *
   * @param readerOf the member that is reading a partition, and keeps it if balance allows
   */
  Set<String> assign(Function<PartitionId, @Nullable String> readerOf) {
    placeUnassigned(readerOf);
    while (!mayTake.isEmpty() || !mayGive.isEmpty()) {
      // Every move takes from the most loaded member, so that none gives up more than it must.
      MemberLoad taker = mayTake.isEmpty() ? takerFrom(pop(mayGive)) : pop(mayTake);
      if (taker != null) {
        fill(taker);
      }
    }
    Set<String> result = new LinkedHashSet<>(changed);
    changed.clear();
    return result;
  }

  List<PartitionId> partitionsFor(String memberId) {
    List<PartitionId> assigned = new ArrayList<>();
    requireNonNull(members.get(memberId)).assigned.values().forEach(assigned::addAll);
    return assigned;
  }

  @Nullable String ownerOf(PartitionId partition) {
    MemberLoad owner = owners.get(partition);
    return owner == null ? null : owner.memberId;
  }

  private void grow(UUID topic, SubscribedTopic subscribed) {
    for (int size = partitionsOf.applyAsInt(topic); subscribed.size < size; subscribed.size++) {
      unassigned.add(new PartitionId(topic, subscribed.size));
    }
  }

  private void unsubscribe(MemberLoad member, UUID topic) {
    while (member.assigned.containsKey(topic)) {
      unassigned.add(takeFrom(member, topic));
    }
    SubscribedTopic subscribed = requireNonNull(subscribedTopics.get(topic));
    if (--subscribed.subscribers == 0) {
      subscribedTopics.remove(topic);
      IntStream.range(0, subscribed.size)
          .forEach(index -> unassigned.remove(new PartitionId(topic, index)));
    }
  }

  private void placeUnassigned(Function<PartitionId, @Nullable String> readerOf) {
    List<PartitionId> unread = new ArrayList<>();
    for (PartitionId partition : unassigned) {
      MemberLoad reader = members.get(readerOf.apply(partition));
      if (reader != null && reader.topics.contains(partition.topicId())) {
        giveTo(reader, partition);
      } else {
        unread.add(partition);
      }
    }
    unassigned.clear();
    // Partitions with the fewest subscribers go first.
    unread.sort(
        Comparator.comparingInt(
            each -> requireNonNull(subscribedTopics.get(each.topicId())).subscribers));
    for (PartitionId partition : unread) {
      giveTo(leastLoadedSubscriber(partition.topicId()), partition);
    }
  }

  private MemberLoad leastLoadedSubscriber(UUID topic) {
    for (MemberLoad member : byLoad) {
      if (member.topics.contains(topic)) {
        return member;
      }
    }
    throw new IllegalStateException("Nobody subscribes to " + topic);
  }

  private @Nullable MemberLoad takerFrom(MemberLoad donor) {
    for (MemberLoad taker : byLoad) {
      if (taker.load + 2 > donor.load) {
        break;
      }
      if (topicToMove(donor, taker) != null) {
        mayGive.add(donor);
        return taker;
      }
    }
    return null;
  }

  private void fill(MemberLoad taker) {
    for (MemberLoad donor : byLoad.descendingSet()) {
      if (taker.load + 2 > donor.load) {
        return;
      }
      UUID topic = topicToMove(donor, taker);
      if (topic != null) {
        giveTo(taker, takeFrom(donor, topic));
        mayTake.add(taker);
        return;
      }
    }
  }

  /** The topic in which the donor is furthest ahead, so that each topic spreads evenly too. */
  private static @Nullable UUID topicToMove(MemberLoad donor, MemberLoad taker) {
    UUID best = null;
    int bestLead = Integer.MIN_VALUE;
    int compared = 0;
    for (UUID topic : donor.assigned.keySet()) {
      if (taker.topics.contains(topic)) {
        int lead = donor.countOf(topic) - taker.countOf(topic);
        if (lead > bestLead) {
          best = topic;
          bestLead = lead;
        }
        if (++compared == TOPICS_COMPARED) {
          break;
        }
      }
    }
    return best;
  }

  private void giveTo(MemberLoad member, PartitionId partition) {
    member
        .assigned
        .computeIfAbsent(partition.topicId(), unused -> new ArrayDeque<>())
        .add(partition);
    owners.put(partition, member);
    changeLoad(member, 1);
    mayGive.add(member);
  }

  /** Takes the partition assigned last, which the member is least likely to be reading yet. */
  private PartitionId takeFrom(MemberLoad member, UUID topic) {
    Deque<PartitionId> partitions = requireNonNull(member.assigned.get(topic));
    PartitionId partition = partitions.removeLast();
    if (partitions.isEmpty()) {
      member.assigned.remove(topic);
    }
    owners.remove(partition);
    changeLoad(member, -1);
    mayTake.add(member);
    return partition;
  }

  private void changeLoad(MemberLoad member, int change) {
    byLoad.remove(member);
    member.load += change;
    byLoad.add(member);
    changed.add(member.memberId);
  }

  private static MemberLoad pop(Set<MemberLoad> queue) {
    MemberLoad first = queue.iterator().next();
    queue.remove(first);
    return first;
  }

  /** One topic that somebody subscribes to. */
  private static final class SubscribedTopic {
    int size;
    int subscribers;
  }

  private static final class MemberLoad {
    final String memberId;
    final long order;
    final Map<UUID, Deque<PartitionId>> assigned = new LinkedHashMap<>();
    Set<UUID> topics = Set.of();
    int load;

    MemberLoad(String memberId, long order) {
      this.memberId = memberId;
      this.order = order;
    }

    int countOf(UUID topic) {
      Deque<PartitionId> partitions = assigned.get(topic);
      return partitions == null ? 0 : partitions.size();
    }
  }
}
