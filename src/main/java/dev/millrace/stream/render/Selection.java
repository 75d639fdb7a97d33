package dev.millrace.stream.render;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import dev.millrace.filter.Filter;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Which records a subscriber wants, and in what form. Subscribers with equal selections share the
 * work of rendering.
 */
public record Selection(@Nullable Filter filter, boolean raw) {
  /**
   * Whether a record costs this selection little: there is no filter, or a cheap one that an index
   * can serve. The others get a bounded share of the node, and slow only each other.
   */
  public boolean isIndexed() {
    return filter == null
        || (filter.isCheap() && (!filter.terms().isEmpty() || filter.keyPrefix() != null));
  }

  /**
   * A hash of the topic's id and the filter, above 0. Clients and groups keep it, so it must never
   * change.
   */
  public long fingerprint(UUID topicId) {
    String source = topicId + (filter == null ? "" : filter.source());
    return (Hashing.farmHashFingerprint64().hashString(source, UTF_8).asLong() >>> 24) + 1;
  }
}
