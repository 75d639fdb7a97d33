package dev.millrace.group;

import static java.util.Objects.requireNonNull;

import dev.millrace.bus.Loop;
import dev.millrace.group.assigned.TopicPattern;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Matches subscriptions' patterns against the topics on a worker, one job at a time. */
final class PatternSearch {
  /** Hears the topics that fit a group's pattern. */
  interface Finder {
    void matched(String groupId, String pattern, Set<UUID> topics);
  }

  private static final Logger LOG = LoggerFactory.getLogger(PatternSearch.class);

  private final Loop loop;
  private final MetadataView view;
  private final Finder finder;
  private final Map<String, Set<String>> groupsByPattern = new LinkedHashMap<>();
  private boolean busy;

  PatternSearch(Loop loop, MetadataView view, Finder finder) {
    this.loop = loop;
    this.view = view;
    this.finder = finder;
  }

  void ask(String groupId, String pattern) {
    groupsByPattern.computeIfAbsent(pattern, unused -> new LinkedHashSet<>()).add(groupId);
    if (!busy) {
      searchNext();
    }
  }

  private void searchNext() {
    busy = !groupsByPattern.isEmpty();
    if (!busy) {
      return;
    }
    String pattern = groupsByPattern.keySet().iterator().next();
    Set<String> groups = requireNonNull(groupsByPattern.remove(pattern));
    Metadata metadata = view.current();
    loop.computeWorkers()
        .run(() -> search(metadata, pattern))
        .onSuccess(topics -> groups.forEach(groupId -> finder.matched(groupId, pattern, topics)))
        .onFailure(cause -> LOG.error("A subscription's pattern could not be matched", cause))
        .onComplete(unused -> searchNext());
  }

  private static Set<UUID> search(Metadata metadata, String pattern) {
    Predicate<String> fits = TopicPattern.compile(pattern);
    return metadata.topics().stream()
        .filter(topic -> !topic.isInternal() && fits.test(topic.name()))
        .map(Topic::id)
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }
}
