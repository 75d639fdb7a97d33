package dev.millrace.group.assigned;

import static java.util.Objects.requireNonNull;

import dev.millrace.group.core.Catalog;
import dev.millrace.group.store.Value;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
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

/** Turns what members ask for, by name, pattern or id, into the topics that exist. */
final class Subscriptions {
  private static final int MAX_RESOLVED = 16;

  private final Catalog catalog;
  private final Targets targets;
  private final Consumer<String> askForMatches;
  private final Map<String, String> patternByMember = new HashMap<>();
  private final Map<String, Search> searches = new HashMap<>();

  /** Only WebSocket members have filters, and all on one topic have the same. */
  private final Map<UUID, String> filters = new HashMap<>();

  private final Map<Ask, Resolved> resolved = new HashMap<>();

  /** Grows whenever the same question may have another answer. */
  private long revision;

  Subscriptions(Catalog catalog, Targets targets, Consumer<String> askForMatches) {
    this.catalog = catalog;
    this.targets = targets;
    this.askForMatches = askForMatches;
  }

  void update(KafkaMember member) {
    Value.Profile profile = member.profile();
    Search search = searchFor(member);
    Set<UUID> topics;
    Principal viewer = search == null ? null : member.viewer();
    if (search != null && (search.found == null || (viewer == null && catalog.hidesTopics()))) {
      // Until its pattern has been matched, a member goes on with the topics that it is reading.
      topics =
          resolve(
              profile.topics(), member.holding().all().stream().map(PartitionId::topicId).toList());
    } else {
      topics = shared(profile, viewer, search == null ? Set.of() : requireNonNull(search.found));
    }
    targets.subscribe(member.id(), topics, profile.assignor());
  }

  void forget(KafkaMember member) {
    String pattern = patternByMember.remove(member.id());
    Search search = searches.get(pattern);
    if (search != null && --search.members == 0) {
      searches.remove(pattern);
    }
  }

  /** Refuses a member whose commits would skip records that the others on the topic want. */
  void requireFilter(UUID topicId, @Nullable String filter) {
    String current = filters.get(topicId);
    if (!Objects.equals(current, filter) && targets.hasSubscribers(topicId)) {
      throw new Refusal(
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

  void add(String webMemberId, UUID topicId, @Nullable String filter) {
    if (filter != null) {
      filters.put(topicId, filter);
      revision++;
    }
    targets.subscribe(webMemberId, Set.of(topicId), "");
  }

  /** Patterns pass over a filtered topic, and get it back when its last member has left. */
  void left(UUID topicId) {
    if (!targets.hasSubscribers(topicId) && filters.remove(topicId) != null) {
      searchAgain();
    }
  }

  void searchAgain() {
    revision++;
    searches.keySet().forEach(askForMatches);
  }

  /** Returns whether any member still has the pattern. */
  boolean found(String pattern, Set<UUID> topics) {
    Search search = searches.get(pattern);
    if (search != null) {
      search.found = topics;
      revision++;
    }
    return search != null;
  }

  /** Members that ask alike get one set, so a wide pattern is not held and compared per member. */
  private Set<UUID> shared(Value.Profile profile, @Nullable Principal viewer, Set<UUID> matches) {
    Ask ask = new Ask(profile.topics(), profile.pattern(), viewer);
    Resolved known = resolved.get(ask);
    if (known != null && known.revision() == revision) {
      return known.topics();
    }
    Set<UUID> fresh =
        resolve(profile.topics(), viewer == null ? matches : catalog.visibleTo(viewer, matches));
    Set<UUID> topics = known != null && known.topics().equals(fresh) ? known.topics() : fresh;
    if (resolved.size() == MAX_RESOLVED) {
      resolved.clear();
    }
    resolved.put(ask, new Resolved(topics, revision));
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

  /** Null for a member without a pattern. The first member with one has it matched. */
  private @Nullable Search searchFor(KafkaMember member) {
    String pattern = member.profile().pattern();
    if (!pattern.equals(patternByMember.getOrDefault(member.id(), ""))) {
      forget(member);
      if (!pattern.isEmpty()) {
        patternByMember.put(member.id(), pattern);
        if (searches.computeIfAbsent(pattern, unused -> new Search()).members++ == 0) {
          askForMatches.accept(pattern);
        }
      }
    }
    return searches.get(pattern);
  }

  private record Ask(List<String> names, String pattern, @Nullable Principal viewer) {}

  private record Resolved(Set<UUID> topics, long revision) {}

  private static final class Search {
    int members;
    @Nullable Set<UUID> found;
  }
}
