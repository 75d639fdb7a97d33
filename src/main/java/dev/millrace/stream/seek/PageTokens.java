package dev.millrace.stream.seek;

import com.google.common.base.Suppliers;
import com.google.common.cache.CacheBuilder;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * The tokens of the view pages that a node has just sent, for a client that asks for the next page
 * by its offsets alone. Those cannot tell a snapshot that began a moment ago from a reader that has
 * been away for a month. So that the one is not taken for the other, a token is kept only for its
 * own client, and only until that asks again. Thread-safe.
 */
public final class PageTokens {
  private static final int MAX_PARTITION_ENTRIES = 50_000;
  private static final Duration LIFETIME = Duration.ofMinutes(10);

  /**
   * A page's end.
   *
   * @param client its user and address
   * @param filter the fingerprint of its filter
   */
  public record Cursor(String client, UUID topicId, long filter, Map<Integer, Long> offsets) {
    public Cursor {
      offsets = Map.copyOf(offsets);
    }
  }

  /** Where several readers stop at the same offsets, the token has to suit them all. */
  private record Waiting(ViewToken token, int readers) {}

  private final Supplier<Map<Cursor, Waiting>> waiting =
      Suppliers.memoize(
          () ->
              CacheBuilder.newBuilder()
                  .concurrencyLevel(1)
                  .expireAfterWrite(LIFETIME)
                  .maximumWeight(MAX_PARTITION_ENTRIES)
                  .<Cursor, Waiting>weigher((cursor, unused) -> cursor.offsets.size() + 1)
                  .build()
                  .asMap());

  /** A last page claims nothing, since every reader that has caught up has the same offsets. */
  public synchronized void remember(Cursor cursor, ViewToken token, boolean isLastPage) {
    waiting
        .get()
        .merge(
            cursor,
            new Waiting(isLastPage ? ViewToken.UNKNOWN : token, 1),
            (old, added) -> new Waiting(old.token.min(added.token), old.readers + 1));
  }

  /**
   * The token to go on with: the remembered one, one that claims nothing, or else {@link
   * ViewToken#LOST}.
   *
   * @param prefersRemembered if not, the remembered token only serves to avoid a reset
   */
  public synchronized ViewToken take(
      Cursor cursor, boolean prefersRemembered, Predicate<ViewToken> isUsable) {
    // One that is of no use stays removed, or the new snapshot would meet it again, without end.
    Waiting found = waiting.get().remove(cursor);
    if (found != null && isUsable.test(found.token)) {
      if (found.readers > 1) {
        waiting.get().put(cursor, new Waiting(found.token, found.readers - 1));
      }
      return prefersRemembered || !isUsable.test(ViewToken.UNKNOWN)
          ? found.token
          : ViewToken.UNKNOWN;
    }
    return isUsable.test(ViewToken.UNKNOWN) ? ViewToken.UNKNOWN : ViewToken.LOST;
  }
}
