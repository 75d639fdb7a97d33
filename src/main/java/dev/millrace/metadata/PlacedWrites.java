package dev.millrace.metadata;

import dev.millrace.bus.Request;
import dev.millrace.bus.Transport;
import dev.millrace.model.WireId;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Counts the unfinished writes whose partitions this node has chosen. Partitions are added only
 * when no node has any, or a write could be placed by the old number and stored after the increase.
 * Thread-safe.
 */
public final class PlacedWrites {
  /** Responds with whether the node knows of the increase, and has no such write left. */
  @WireId(231)
  public record Query(UUID topicId, long increaseBegunAt) implements Request<Boolean> {
    @Override
    public Transport transport() {
      return Transport.PEER;
    }
  }

  private final Supplier<Metadata> metadata;
  private final Map<UUID, Integer> byTopic = new ConcurrentHashMap<>();

  PlacedWrites(Supplier<Metadata> metadata) {
    this.metadata = metadata;
  }

  /**
   * Counts a write until {@link #end}, and gives the topic as it then is: null if it is deleted. If
   * an increase is under way, end the write at once and try again later.
   */
  public @Nullable Topic begin(UUID topicId) {
    // Counting first and reading second, and the reverse in areFinished, means that at least one of
    // the two sees the other.
    byTopic.merge(topicId, 1, Integer::sum);
    return metadata.get().find(topicId);
  }

  public void end(UUID topicId) {
    byTopic.computeIfPresent(topicId, (id, count) -> count == 1 ? null : count - 1);
  }

  public boolean areFinished(Query query) {
    return metadata.get().version() >= query.increaseBegunAt()
        && !byTopic.containsKey(query.topicId());
  }
}
