package dev.millrace.group.consumer;

import static java.util.Objects.requireNonNull;

import dev.millrace.group.common.TopicCatalog;
import dev.millrace.group.store.GroupValue;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Resolves members' subscriptions, by name, pattern or id, to the topics that exist. */
final class SubscriptionResolver {
  private static final int MAX_RESOLVED = 16;

  private final TopicCatalog catalog;
  private final TargetAssignment targets;
  private final Consumer<String> resolvePattern;
  private final Map<String, String> patternByMember = new HashMap<>();
  private final Map<String, PatternMatches> patterns = new HashMap<>();

  /** Only WebSocket members have filters, and all on one topic have the same. */
  private final Map<UUID, String> filters = new HashMap<>();

  private final Map<SubscriptionKey, Resolved> resolved = new HashMap<>();

  /** Grows whenever a subscription may resolve differently, which invalidates the cache. */
  private long revision;

  SubscriptionResolver(
      TopicCatalog catalog, TargetAssignment targets, Consumer<String> resolvePattern) {
    this.catalog = catalog;
    this.targets = targets;
    this.resolvePattern = resolvePattern;
  }

  void update(KafkaMember member) {
    GroupValue.MemberMetadata metadata = member.metadata();
    PatternMatches patternMatches = trackPattern(member);
    Set<UUID> topics;
    Principal principal = patternMatches == null ? null : member.principal();
    if (patternMatches != null
        && (patternMatches.topics == null || (principal == null && catalog.hidesTopics()))) {
      // Until its pattern has been matched, a member goes on with the topics that it is reading.
      topics =
          resolve(
              metadata.topics(),
              member.assignment().all().stream().map(PartitionId::topicId).toList());
    } else {
      topics =
          resolveCached(
              metadata,
              principal,
              patternMatches == null ? Set.of() : requireNonNull(patternMatches.topics));
    }
    targets.subscribe(member.id(), topics, metadata.assignor());
  }

  void remove(KafkaMember member) {
    String pattern = patternByMember.remove(member.id());
    PatternMatches patternMatches = patterns.get(pattern);
    if (patternMatches != null && --patternMatches.members == 0) {
      patterns.remove(pattern);
    }
  }

  /** Refuses a member whose commits would skip records that the others on the topic want. */
  void requireFilter(UUID topicId, @Nullable String filter) {
    String current = filters.get(topicId);
    if (!Objects.equals(current, filter) && targets.hasSubscribers(topicId)) {
      throw new BrokerException(
          ErrorCode.INCONSISTENT_GROUP_PROTOCOL,
          "The group's members read %s with %s; use the same, or another group"
              .formatted(
                  catalog.nameOf(topicId),
                  current == null ? "no filter" : "the filter " + current));
    }
  }

  void requireUnfiltered(List<String> topicNames) {
    for (UUID topicId : filters.keySet()) {
      if (topicNames.contains(catalog.nameOf(topicId))) {
        requireFilter(topicId, null);
      }
    }
  }

  void addWebMember(String webMemberId, UUID topicId, @Nullable String filter) {
    if (filter != null) {
      filters.put(topicId, filter);
      revision++;
    }
    targets.subscribe(webMemberId, Set.of(topicId), "");
  }

  /** Patterns skip a filtered topic, and get it back when its last WebSocket member has left. */
  void onWebMemberLeft(UUID topicId) {
    if (!targets.hasSubscribers(topicId) && filters.remove(topicId) != null) {
      resolvePatternsAgain();
    }
  }

  void resolvePatternsAgain() {
    revision++;
    patterns.keySet().forEach(resolvePattern);
  }

  /** Returns whether any member still has the pattern. */
  boolean onPatternResolved(String pattern, Set<UUID> topics) {
    PatternMatches patternMatches = patterns.get(pattern);
    if (patternMatches != null) {
      patternMatches.topics = topics;
      revision++;
    }
    return patternMatches != null;
  }

  /**
   * Equal subscriptions share one set, so that a wide pattern is not held and compared for each
   * member.
   */
  private Set<UUID> resolveCached(
      GroupValue.MemberMetadata metadata, @Nullable Principal principal, Set<UUID> matches) {
    SubscriptionKey key = new SubscriptionKey(metadata.topics(), metadata.pattern(), principal);
    Resolved known = resolved.get(key);
    if (known != null && known.revision() == revision) {
      return known.topics();
    }
    Set<UUID> fresh =
        resolve(
            metadata.topics(), principal == null ? matches : catalog.visibleTo(principal, matches));
    Set<UUID> topics = known != null && known.topics().equals(fresh) ? known.topics() : fresh;
    if (resolved.size() == MAX_RESOLVED) {
      resolved.clear();
    }
    resolved.put(key, new Resolved(topics, revision));
    return topics;
  }

  private Set<UUID> resolve(List<String> names, Collection<UUID> matches) {
    Set<UUID> topics = new LinkedHashSet<>(matches);
    for (String name : names) {
      UUID id = catalog.idOf(name);
      if (id != null) {
        topics.add(id);
      }
    }
    topics.removeIf(id -> filters.containsKey(id) || catalog.partitionsOf(id) == 0);
    return topics;
  }

  /** Null for a member without a pattern. The first member with a pattern starts its matching. */
  private @Nullable PatternMatches trackPattern(KafkaMember member) {
    String pattern = member.metadata().pattern();
    if (!pattern.equals(patternByMember.getOrDefault(member.id(), ""))) {
      remove(member);
      if (!pattern.isEmpty()) {
        patternByMember.put(member.id(), pattern);
        if (patterns.computeIfAbsent(pattern, unused -> new PatternMatches()).members++ == 0) {
          resolvePattern.accept(pattern);
        }
      }
    }
    return patterns.get(pattern);
  }

  private record SubscriptionKey(
      List<String> names, String pattern, @Nullable Principal principal) {}

  private record Resolved(Set<UUID> topics, long revision) {}

  private static final class PatternMatches {
    int members;
    @Nullable Set<UUID> topics;
  }
}
