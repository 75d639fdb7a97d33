package dev.millrace.group;

import dev.millrace.group.core.Catalog;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The topics, as this node knows them now. */
record LiveCatalog(MetadataView view) implements Catalog {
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
}
