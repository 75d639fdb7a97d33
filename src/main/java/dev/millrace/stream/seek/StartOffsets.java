package dev.millrace.stream.seek;

import dev.millrace.stream.render.Selection;
import java.util.SortedMap;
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

  /** What to tell a reader with this selection, so that a resume under another filter is reset. */
  public StartOffsets readBy(Selection selection) {
    return view == null ? this : withView(view.readBy(selection));
  }
}
