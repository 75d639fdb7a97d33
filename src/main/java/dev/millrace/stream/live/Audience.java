package dev.millrace.stream.live;

import static java.util.Objects.requireNonNull;

import dev.millrace.stream.render.Change;
import dev.millrace.stream.render.RecordRenderer;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.render.Selection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A feed's readers that have the same selection, and so are sent the same bytes. */
final class Audience {
  private final Selection selection;
  private final Map<Integer, Outbox> outboxes = new HashMap<>(2);
  private boolean isScanned;

  // While one span is being routed.
  private @Nullable RecordRenderer renderer;
  private long lastOffered = -1;
  private boolean mustCatchUp;

  Audience(Selection selection) {
    this.selection = selection;
  }

  Selection selection() {
    return selection;
  }

  /** By partition. */
  Map<Integer, Outbox> outboxes() {
    return outboxes;
  }

  /** Whether the {@link FilterLane} tests every record for it, since no index serves it. */
  boolean isScanned() {
    return isScanned;
  }

  void markScanned() {
    isScanned = true;
  }

  /** Returns true for the first change of a span that it takes. Then call {@link #endSpan}. */
  boolean offer(int partition, Change change) {
    if (change.after().offset() == lastOffered || !outboxes.containsKey(partition)) {
      return false;
    }
    lastOffered = change.after().offset();
    boolean isFirst = renderer == null;
    if (renderer == null) {
      renderer = new RecordRenderer(selection);
    }
    mustCatchUp |= !render(change, selection, renderer);
    return isFirst;
  }

  void endSpan(int partition, long from, long next, SendQueue sendQueue) {
    RenderedRecords rendered = requireNonNull(renderer).finish(from, next);
    renderer = null;
    lastOffered = -1;
    Outbox outbox = outboxes.get(partition);
    if (mustCatchUp) {
      detachAll();
    } else if (outbox != null) {
      outbox.append(rendered, sendQueue);
    }
  }

  /** Returns false if each reader has to learn the change's effect from the key table. */
  static boolean render(Change change, Selection selection, RecordRenderer renderer) {
    if (change.kind() == Change.Kind.SPLIT) {
      return !change.concerns(selection.filter());
    }
    change.applyTo(selection.filter(), renderer);
    return true;
  }

  /** The feed then forgets the audience. */
  void detachAll() {
    List.copyOf(outboxes.values()).forEach(Outbox::detachAll);
  }
}
