package dev.millrace.group;

import static java.util.Objects.requireNonNull;

import dev.millrace.bus.Loop;
import dev.millrace.group.consumer.TopicPattern;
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
final class PatternResolver {
  /** Receives the topics that match a group's pattern. */
  interface Listener {
    void onResolved(String groupId, String pattern, Set<UUID> topics);
  }

  private static final Logger LOG = LoggerFactory.getLogger(PatternResolver.class);

  private final Loop loop;
  private final MetadataView view;
  private final Listener listener;
  private final Map<String, Set<String>> groupsByPattern = new LinkedHashMap<>();
  private boolean busy;

  PatternResolver(Loop loop, MetadataView view, Listener listener) {
    this.loop = loop;
    this.view = view;
    this.listener = listener;
  }

  void resolve(String groupId, String pattern) {
    groupsByPattern.computeIfAbsent(pattern, unused -> new LinkedHashSet<>()).add(groupId);
    if (!busy) {
      resolveNext();
    }
  }

  private void resolveNext() {
    busy = !groupsByPattern.isEmpty();
    if (!busy) {
      return;
    }
    String pattern = groupsByPattern.keySet().iterator().next();
    Set<String> groups = requireNonNull(groupsByPattern.remove(pattern));
    Metadata metadata = view.current();
    loop.computeWorkers()
        .run(() -> matchingTopics(metadata, pattern))
        .onSuccess(
            topics -> groups.forEach(groupId -> listener.onResolved(groupId, pattern, topics)))
        .onFailure(cause -> LOG.error("A subscription's pattern could not be matched", cause))
        .onComplete(unused -> resolveNext());
  }

  private static Set<UUID> matchingTopics(Metadata metadata, String pattern) {
    Predicate<String> matches = TopicPattern.compile(pattern);
    return metadata.topics().stream()
        .filter(topic -> !topic.isInternal() && matches.test(topic.name()))
        .map(Topic::id)
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }
}
