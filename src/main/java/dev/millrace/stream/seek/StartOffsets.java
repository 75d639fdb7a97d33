package dev.millrace.stream.seek;

import dev.millrace.stream.render.Selection;
import java.util.SortedMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The offsets at which reading starts in some of a topic's partitions, and the partitions' last
 * stable offsets at that moment.
 *
 * @param view the rest of the position, if the reader is a view
 */
public record StartOffsets(
    SortedMap<Integer, Long> offsets, SortedMap<Integer, Long> ends, @Nullable ViewToken view) {

  public StartOffsets withView(ViewToken token) {
    return new StartOffsets(offsets, ends, token);
  }

  /**
   * Puts the topic and the filter in the token of a view that holds nothing yet, so that a resume
   * with others is reset.
   */
  public StartOffsets readBy(UUID topicId, Selection selection) {
    ViewToken token = view;
    if (token == null
        || token.isExact()
        || offsets.entrySet().stream()
            .anyMatch(at -> at.getValue() > token.of(at.getKey()).start())) {
      return this;
    }
    return withView(new ViewToken(selection.fingerprint(topicId), token.run(), token.partitions()));
  }
}
