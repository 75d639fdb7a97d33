package dev.millrace.stream.render;

import dev.millrace.filter.Filter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A record, and what it replaced.
 *
 * @param before for {@link Kind#UPDATE}, the key's previous record, if it has one. For {@link
 *     Kind#SPLIT}, its newest record in each partition.
 */
public record Change(Kind kind, DecodedRecord after, List<DecodedRecord> before) {
  public enum Kind {
    /** A record that replaces nothing: it has no key, or is read as part of a log. */
    APPEND,
    /** The record becomes its key's newest, and the previous one was in the same partition. */
    UPDATE,
    /**
     * The key's records compete across partitions, so the effect depends on how far the reader has
     * come in each. Only the key table can tell.
     */
    SPLIT
  }

  public static Change append(DecodedRecord record) {
    return new Change(Kind.APPEND, record, List.of());
  }

  public static Change update(DecodedRecord after, @Nullable DecodedRecord before) {
    return new Change(Kind.UPDATE, after, before == null ? List.of() : List.of(before));
  }

  /** Whether a view with this filter may hold the key before the change or after it. */
  public boolean concerns(@Nullable Filter filter) {
    return after.isShownBy(filter) || wasShownBy(filter);
  }

  /**
   * Gives the sink the effect on a reader that has all that came before. It hears of a deletion
   * only if it holds the key, and gets the tombstone itself only if that passes its filter. Not for
   * a {@link Kind#SPLIT}.
   */
  public void applyTo(@Nullable Filter filter, EffectSink sink) {
    Filter.Result result = after.test(filter);
    // In a view, a tombstone is no row for the filter to keep or leave out.
    boolean isRow = kind == Kind.APPEND || !after.isTombstone();
    if (isRow && result == Filter.Result.CANNOT_EVALUATE) {
      sink.addUnevaluated(after.offset());
    }
    boolean matches = result == Filter.Result.MATCH;
    if ((matches && isRow) || wasShownBy(filter)) {
      sink.add(after.offset(), after, matches ? Effect.RECORD : Effect.RETRACTION);
    }
  }

  private boolean wasShownBy(@Nullable Filter filter) {
    for (int i = 0; i < before.size(); i++) {
      if (before.get(i).isShownBy(filter)) {
        return true;
      }
    }
    return false;
  }
}
