package dev.millrace.group.assigned;

import dev.millrace.group.core.Catalog;
import dev.millrace.model.PartitionId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What each member should hold in the end. It is worked out from the subscriptions and from what
 * members hold now, so it is never stored.
 *
 * <p>Under the "range" assignor, topics with the same subscribers and as many partitions form a
 * bundle. Only its first topic is balanced, and the others follow, so that a join finds partition
 * {@code n} of each on one member.
 */
final class Targets {
  static final String UNIFORM = "uniform";
  static final String RANGE = "range";

  private record Wish(Set<UUID> topics, String assignor) {}

  private final Catalog catalog;
  private final Map<String, Wish> wishes = new LinkedHashMap<>();
  private final Map<Set<UUID>, Integer> subscriptions = new LinkedHashMap<>();
  private final Map<String, Integer> votes = new HashMap<>();
  private Map<UUID, List<UUID>> followers = Map.of();
  private Map<UUID, UUID> leaders = Map.of();
  private boolean bundlesInDoubt;
  private Balancer balancer;

  Targets(Catalog catalog) {
    this.catalog = catalog;
    balancer = new Balancer(catalog::partitionsOf);
  }

  /** {@code assignor} is "" from a member that does not mind. */
  void subscribe(String memberId, Set<UUID> topics, String assignor) {
    Wish wish = new Wish(topics, assignor);
    Wish before = wishes.put(memberId, wish);
    if (!wish.equals(before)) {
      count(wish, 1);
      count(before, -1);
      balancer.subscribe(memberId, withoutFollowers(topics));
    }
  }

  void remove(String memberId) {
    Wish before = wishes.remove(memberId);
    if (before != null) {
      count(before, -1);
      balancer.remove(memberId);
    }
  }

  void noticeNewPartitions() {
    bundlesInDoubt = true;
    balancer.noticeNewPartitions();
  }

  /** See {@link Balancer#balance}. */
  Set<String> balance(Function<PartitionId, @Nullable String> readerOf) {
    if (bundlesInDoubt) {
      bundlesInDoubt = false;
      rebundle(assignor().equals(RANGE) ? findBundles() : Map.of());
    }
    return balancer.balance(readerOf);
  }

  Set<PartitionId> of(String memberId) {
    Set<PartitionId> target = new LinkedHashSet<>();
    for (PartitionId partition : balancer.shareOf(memberId)) {
      target.add(partition);
      for (UUID follower : followers.getOrDefault(partition.topicId(), List.of())) {
        target.add(new PartitionId(follower, partition.index()));
      }
    }
    return target;
  }

  @Nullable String ownerOf(PartitionId partition) {
    UUID leader = leaders.getOrDefault(partition.topicId(), partition.topicId());
    return balancer.ownerOf(new PartitionId(leader, partition.index()));
  }

  boolean hasSubscribers(UUID topicId) {
    return subscriptions.keySet().stream().anyMatch(topics -> topics.contains(topicId));
  }

  /** The one that more members ask for. */
  String assignor() {
    return votes.getOrDefault(RANGE, 0) > votes.getOrDefault(UNIFORM, 0) ? RANGE : UNIFORM;
  }

  private void count(@Nullable Wish wish, int change) {
    if (wish == null) {
      return;
    }
    String assignorBefore = assignor();
    int distinctBefore = subscriptions.size();
    votes.merge(wish.assignor(), change, Integer::sum);
    subscriptions.merge(wish.topics(), change, (was, more) -> was + more == 0 ? null : was + more);
    bundlesInDoubt |= subscriptions.size() != distinctBefore || !assignor().equals(assignorBefore);
  }

  private Map<UUID, List<UUID>> findBundles() {
    // A topic's likeness is its size, followed by the numbers of the subscriptions that have it.
    Map<UUID, List<Integer>> likeness = new TreeMap<>();
    int number = 0;
    for (Set<UUID> topics : subscriptions.keySet()) {
      for (UUID topic : topics) {
        likeness
            .computeIfAbsent(topic, id -> new ArrayList<>(List.of(catalog.partitionsOf(id))))
            .add(number);
      }
      number++;
    }
    Map<List<Integer>, UUID> firstAlike = new HashMap<>();
    Map<UUID, List<UUID>> bundles = new HashMap<>();
    likeness.forEach(
        (topic, like) -> {
          UUID leader = firstAlike.putIfAbsent(like, topic);
          if (leader != null) {
            bundles.computeIfAbsent(leader, unused -> new ArrayList<>()).add(topic);
          }
        });
    return bundles;
  }

  private void rebundle(Map<UUID, List<UUID>> bundles) {
    if (bundles.equals(followers)) {
      return;
    }
    followers = bundles;
    leaders = new HashMap<>();
    bundles.forEach((leader, rest) -> rest.forEach(follower -> leaders.put(follower, leader)));
    balancer = new Balancer(catalog::partitionsOf);
    wishes.forEach((id, wish) -> balancer.subscribe(id, withoutFollowers(wish.topics())));
  }

  private Set<UUID> withoutFollowers(Set<UUID> topics) {
    if (leaders.isEmpty()) {
      return topics;
    }
    Set<UUID> rest = new LinkedHashSet<>(topics);
    rest.removeIf(leaders::containsKey);
    return rest;
  }
}
