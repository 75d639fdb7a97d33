package dev.millrace.group.consumer;

import dev.millrace.group.common.TopicCatalog;
import dev.millrace.model.PartitionId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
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
 * The partitions that each member should own once the rebalance is over. This is computed from the
 * subscriptions and the current assignments, so it is never stored.
 *
 * <p>Under the "range" assignor, topics with the same subscribers and as many partitions form a
 * bundle. Only its first topic, the primary, is balanced, and the others copy its assignment, so
 * that the topics are co-partitioned: a stream join finds partition {@code n} of each on one
 * member.
 *
 * <p>An undivided topic is balanced as if it had one partition, whose owner gets them all.
 */
final class TargetAssignment {
  static final String UNIFORM = "uniform";
  static final String RANGE = "range";

  private record Subscription(Set<UUID> topics, String assignor) {}

  private final TopicCatalog catalog;
  private final Map<String, Subscription> subscriptionByMember = new LinkedHashMap<>();
  private final Map<Set<UUID>, Integer> memberCountByTopics = new LinkedHashMap<>();
  private final Map<String, Integer> votes = new HashMap<>();
  private final Set<UUID> undivided = new HashSet<>();
  private Map<UUID, List<UUID>> secondaryTopics = Map.of();
  private Map<UUID, UUID> primaryByTopic = Map.of();
  private boolean bundlesStale;
  private UniformAssignor uniformAssignor;

  TargetAssignment(TopicCatalog catalog) {
    this.catalog = catalog;
    uniformAssignor = new UniformAssignor(this::sharesOf);
  }

  /** {@code assignor} is "" from a member with no preference. */
  void subscribe(String memberId, Set<UUID> topics, String assignor) {
    Subscription subscription = new Subscription(topics, assignor);
    Subscription before = subscriptionByMember.put(memberId, subscription);
    if (!subscription.equals(before)) {
      count(subscription, 1);
      count(before, -1);
      uniformAssignor.subscribe(memberId, primaryTopics(topics));
    }
  }

  void remove(String memberId) {
    Subscription before = subscriptionByMember.remove(memberId);
    if (before != null) {
      count(before, -1);
      uniformAssignor.remove(memberId);
      undivided.removeIf(topic -> !hasSubscribers(topic));
    }
  }

  void setUndivided(UUID topic, boolean isUndivided) {
    if (isUndivided ? undivided.add(topic) : undivided.remove(topic)) {
      bundlesStale = true;
      restartAssignor();
    }
  }

  void addNewPartitions() {
    bundlesStale = true;
    if (undivided.isEmpty()) {
      uniformAssignor.addNewPartitions();
    } else {
      // The assignor would see no change, and so not name the owner among those to notify.
      restartAssignor();
    }
  }

  /** See {@link UniformAssignor#assign}. */
  Set<String> compute(Function<PartitionId, @Nullable String> readerOf) {
    if (bundlesStale) {
      bundlesStale = false;
      rebundle(assignor().equals(RANGE) ? findBundles() : Map.of());
    }
    return uniformAssignor.assign(readerOf);
  }

  Set<PartitionId> of(String memberId) {
    Set<PartitionId> target = new LinkedHashSet<>();
    for (PartitionId partition : uniformAssignor.partitionsFor(memberId)) {
      addShare(partition.topicId(), partition.index(), target);
      for (UUID secondary : secondaryTopics.getOrDefault(partition.topicId(), List.of())) {
        addShare(secondary, partition.index(), target);
      }
    }
    return target;
  }

  @Nullable String ownerOf(PartitionId partition) {
    UUID primary = primaryByTopic.getOrDefault(partition.topicId(), partition.topicId());
    int share = undivided.contains(partition.topicId()) ? 0 : partition.index();
    return uniformAssignor.ownerOf(new PartitionId(primary, share));
  }

  boolean hasSubscribers(UUID topicId) {
    return memberCountByTopics.keySet().stream().anyMatch(topics -> topics.contains(topicId));
  }

  /** The assignor that more members prefer. */
  String assignor() {
    return votes.getOrDefault(RANGE, 0) > votes.getOrDefault(UNIFORM, 0) ? RANGE : UNIFORM;
  }

  private int sharesOf(UUID topic) {
    int partitions = catalog.partitionsOf(topic);
    return undivided.contains(topic) ? Math.min(1, partitions) : partitions;
  }

  private void addShare(UUID topic, int share, Set<PartitionId> target) {
    int end = undivided.contains(topic) ? catalog.partitionsOf(topic) : share + 1;
    for (int index = share; index < end; index++) {
      target.add(new PartitionId(topic, index));
    }
  }

  private void count(@Nullable Subscription subscription, int change) {
    if (subscription == null) {
      return;
    }
    String assignorBefore = assignor();
    int distinctBefore = memberCountByTopics.size();
    votes.merge(subscription.assignor(), change, Integer::sum);
    memberCountByTopics.merge(
        subscription.topics(), change, (count, delta) -> count + delta == 0 ? null : count + delta);
    bundlesStale |=
        memberCountByTopics.size() != distinctBefore || !assignor().equals(assignorBefore);
  }

  private Map<UUID, List<UUID>> findBundles() {
    // A topic's signature is its partition count, followed by the numbers of the subscriptions that
    // have it.
    Map<UUID, List<Integer>> signatures = new TreeMap<>();
    int number = 0;
    for (Set<UUID> topics : memberCountByTopics.keySet()) {
      for (UUID topic : topics) {
        signatures.computeIfAbsent(topic, id -> new ArrayList<>(List.of(sharesOf(id)))).add(number);
      }
      number++;
    }
    Map<List<Integer>, UUID> firstBySignature = new HashMap<>();
    Map<UUID, List<UUID>> bundles = new HashMap<>();
    signatures.forEach(
        (topic, signature) -> {
          UUID primary = firstBySignature.putIfAbsent(signature, topic);
          if (primary != null) {
            bundles.computeIfAbsent(primary, unused -> new ArrayList<>()).add(topic);
          }
        });
    return bundles;
  }

  private void rebundle(Map<UUID, List<UUID>> bundles) {
    if (bundles.equals(secondaryTopics)) {
      return;
    }
    secondaryTopics = bundles;
    primaryByTopic = new HashMap<>();
    bundles.forEach(
        (primary, rest) -> rest.forEach(secondary -> primaryByTopic.put(secondary, primary)));
    restartAssignor();
  }

  private void restartAssignor() {
    uniformAssignor = new UniformAssignor(this::sharesOf);
    subscriptionByMember.forEach(
        (id, subscription) -> uniformAssignor.subscribe(id, primaryTopics(subscription.topics())));
  }

  private Set<UUID> primaryTopics(Set<UUID> topics) {
    if (primaryByTopic.isEmpty()) {
      return topics;
    }
    Set<UUID> rest = new LinkedHashSet<>(topics);
    rest.removeIf(primaryByTopic::containsKey);
    return rest;
  }
}
