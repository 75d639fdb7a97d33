package dev.millrace.group;

import dev.millrace.group.common.TopicCatalog;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.Principal;
import dev.millrace.security.Authorizer;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The topics in this node's current metadata. */
record MetadataTopicCatalog(MetadataView view, Authorizer authorizer) implements TopicCatalog {
  @Override
  public @Nullable UUID idOf(String topicName) {
    Topic topic = view.current().find(topicName);
    return topic == null ? null : topic.id();
  }

  @Override
  public @Nullable String nameOf(UUID topicId) {
    Topic topic = view.current().find(topicId);
    return topic == null ? null : topic.name();
  }

  @Override
  public int partitionsOf(UUID topicId) {
    Topic topic = view.current().find(topicId);
    return topic == null ? 0 : topic.partitions().size();
  }

  @Override
  public boolean wasDeleted(UUID topicId) {
    return view.current().wasDeleted(topicId);
  }

  @Override
  public boolean hidesTopics() {
    return authorizer.isEnabled();
  }

  @Override
  public Set<UUID> visibleTo(Principal principal, Set<UUID> topics) {
    Metadata seen = authorizer.metadata(principal, Operation.DESCRIBE);
    return topics.stream()
        .filter(id -> !seen.hides(id))
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }
}
