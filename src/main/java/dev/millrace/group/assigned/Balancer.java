package dev.millrace.group.assigned;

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
 * Decides where each partition should be, moving as few as it can. Once balanced, no member could
 * take a partition from one that has two more than it has. The work is in proportion to what moves.
 */
final class Balancer {
  /** How many of a donor's topics are compared for the one that it can best spare. */
  private static final int TOPICS_COMPARED = 16;

  private final Map<String, Seat> seats = new HashMap<>();
  private final Map<UUID, Pool> pools = new HashMap<>();
  private final Map<PartitionId, Seat> owners = new HashMap<>();
  private final Set<PartitionId> unplaced = new LinkedHashSet<>();

  /** Among equals the oldest takes first, and the newest, whose share is least settled, gives. */
  private final NavigableSet<Seat> byLoad =
      new TreeSet<>(
          Comparator.<Seat>comparingInt(seat -> seat.load).thenComparingLong(seat -> seat.order));

  private final Set<Seat> mayTake = new LinkedHashSet<>();
  private final Set<Seat> mayGive = new LinkedHashSet<>();
  private final Set<String> changed = new LinkedHashSet<>();
  private final ToIntFunction<UUID> partitionsOf;
  private long seated;

  Balancer(ToIntFunction<UUID> partitionsOf) {
    this.partitionsOf = partitionsOf;
  }

  /** Adds a member, or changes its topics. */
  void subscribe(String memberId, Set<UUID> topics) {
    Seat seat = seats.computeIfAbsent(memberId, id -> new Seat(id, seated++));
    byLoad.add(seat);
    for (UUID topic : topics) {
      if (!seat.topics.contains(topic)) {
        Pool pool = pools.computeIfAbsent(topic, unused -> new Pool());
        pool.subscribers++;
        grow(topic, pool);
      }
    }
    for (UUID topic : seat.topics) {
      if (!topics.contains(topic)) {
        unsubscribe(seat, topic);
      }
    }
    seat.topics = topics;
    mayTake.add(seat);
    changed.add(memberId);
  }

  void remove(String memberId) {
    subscribe(memberId, Set.of());
    Seat seat = requireNonNull(seats.remove(memberId));
    byLoad.remove(seat);
    mayTake.remove(seat);
    mayGive.remove(seat);
    changed.remove(memberId);
  }

  void noticeNewPartitions() {
    pools.forEach(this::grow);
  }

  /**
   * Returns the members whose share has changed since the last call.
   *
   * @param readerOf who is reading a partition now, and should go on if balance allows
   */
  Set<String> balance(Function<PartitionId, @Nullable String> readerOf) {
    place(readerOf);
    while (!mayTake.isEmpty() || !mayGive.isEmpty()) {
      // Every move takes from the fullest member, so that none gives up more than it must.
      Seat taker = mayTake.isEmpty() ? takerFrom(pop(mayGive)) : pop(mayTake);
      if (taker != null) {
        fill(taker);
      }
    }
    Set<String> result = new LinkedHashSet<>(changed);
    changed.clear();
    return result;
  }

  List<PartitionId> shareOf(String memberId) {
    List<PartitionId> share = new ArrayList<>();
    requireNonNull(seats.get(memberId)).share.values().forEach(share::addAll);
    return share;
  }

  @Nullable String ownerOf(PartitionId partition) {
    Seat owner = owners.get(partition);
    return owner == null ? null : owner.memberId;
  }

  private void grow(UUID topic, Pool pool) {
    for (int size = partitionsOf.applyAsInt(topic); pool.size < size; pool.size++) {
      unplaced.add(new PartitionId(topic, pool.size));
    }
  }

  private void unsubscribe(Seat seat, UUID topic) {
    while (seat.share.containsKey(topic)) {
      unplaced.add(takeFrom(seat, topic));
    }
    Pool pool = requireNonNull(pools.get(topic));
    if (--pool.subscribers == 0) {
      pools.remove(topic);
      IntStream.range(0, pool.size)
          .forEach(index -> unplaced.remove(new PartitionId(topic, index)));
    }
  }

  private void place(Function<PartitionId, @Nullable String> readerOf) {
    List<PartitionId> unread = new ArrayList<>();
    for (PartitionId partition : unplaced) {
      Seat reader = seats.get(readerOf.apply(partition));
      if (reader != null && reader.topics.contains(partition.topicId())) {
        giveTo(reader, partition);
      } else {
        unread.add(partition);
      }
    }
    unplaced.clear();
    // Those with the least choice go first.
    unread.sort(
        Comparator.comparingInt(each -> requireNonNull(pools.get(each.topicId())).subscribers));
    for (PartitionId partition : unread) {
      giveTo(emptiestOf(partition.topicId()), partition);
    }
  }

  private Seat emptiestOf(UUID topic) {
    for (Seat seat : byLoad) {
      if (seat.topics.contains(topic)) {
        return seat;
      }
    }
    throw new IllegalStateException("Nobody subscribes to " + topic);
  }

  private @Nullable Seat takerFrom(Seat donor) {
    for (Seat taker : byLoad) {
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

  private void fill(Seat taker) {
    for (Seat donor : byLoad.descendingSet()) {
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

  /** The one in which the donor is furthest ahead, so that each topic spreads evenly too. */
  private static @Nullable UUID topicToMove(Seat donor, Seat taker) {
    UUID best = null;
    int bestLead = Integer.MIN_VALUE;
    int compared = 0;
    for (UUID topic : donor.share.keySet()) {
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

  private void giveTo(Seat seat, PartitionId partition) {
    seat.share.computeIfAbsent(partition.topicId(), unused -> new ArrayDeque<>()).add(partition);
    owners.put(partition, seat);
    changeLoad(seat, 1);
    mayGive.add(seat);
  }

  /** Takes the newest, which the member is least likely to be reading yet. */
  private PartitionId takeFrom(Seat seat, UUID topic) {
    Deque<PartitionId> partitions = requireNonNull(seat.share.get(topic));
    PartitionId partition = partitions.removeLast();
    if (partitions.isEmpty()) {
      seat.share.remove(topic);
    }
    owners.remove(partition);
    changeLoad(seat, -1);
    mayTake.add(seat);
    return partition;
  }

  private void changeLoad(Seat seat, int change) {
    byLoad.remove(seat);
    seat.load += change;
    byLoad.add(seat);
    changed.add(seat.memberId);
  }

  private static Seat pop(Set<Seat> queue) {
    Seat first = queue.iterator().next();
    queue.remove(first);
    return first;
  }

  /** One topic that somebody subscribes to. */
  private static final class Pool {
    int size;
    int subscribers;
  }

  private static final class Seat {
    final String memberId;
    final long order;
    final Map<UUID, Deque<PartitionId>> share = new LinkedHashMap<>();
    Set<UUID> topics = Set.of();
    int load;

    Seat(String memberId, long order) {
      this.memberId = memberId;
      this.order = order;
    }

    int countOf(UUID topic) {
      Deque<PartitionId> partitions = share.get(topic);
      return partitions == null ? 0 : partitions.size();
    }
  }
}
