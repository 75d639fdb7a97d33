package dev.millrace.stream.seek;

import com.google.common.base.Suppliers;
import com.google.common.cache.CacheBuilder;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The tokens of the view pages that were just sent, for a client that asks for the next page by its
 * offsets alone. Those cannot tell a snapshot that began a moment ago from a reader that has been
 * away for a month. So that the one is not taken for the other, a token is kept only for its own
 * client, and only until that asks again. Thread-safe.
 */
public final class PageTokens {
  private static final int MAX_PARTITION_ENTRIES = 50_000;
  private static final Duration LIFETIME = Duration.ofMinutes(10);

  /**
   * A page's end.
   *
   * @param filter the fingerprint of its filter
   */
  public record Cursor(
      String user, String address, UUID topicId, long filter, Map<Integer, Long> offsets) {
    public Cursor {
      offsets = Map.copyOf(offsets);
    }

    private Cursor fromAnyAddress() {
      return new Cursor(user, "", topicId, filter, offsets);
    }
  }

  /**
   * What was remembered for a cursor.
   *
   * @param isOfOtherAddress whether there is none, but the user has just been sent such a page at
   *     another address
   */
  public record Taken(@Nullable String token, boolean isOfOtherAddress) {}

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
    if (!isLastPage) {
      waiting.get().put(cursor.fromAnyAddress(), new Waiting(ViewToken.UNKNOWN, 0));
    }
  }

  /** Gives out the cursor's token once for each time that it was remembered. */
  public synchronized Taken take(Cursor cursor) {
    Waiting found = waiting.get().remove(cursor);
    if (found == null) {
      return new Taken(null, waiting.get().containsKey(cursor.fromAnyAddress()));
    }
    waiting.get().remove(cursor.fromAnyAddress());
    if (found.readers > 1) {
      waiting.get().put(cursor, new Waiting(found.token, found.readers - 1));
    }
    return new Taken(found.token.toString(), false);
  }

  /** A token that is of no use must go, or the new snapshot would meet it again, without end. */
  public synchronized void forget(Cursor cursor) {
    waiting.get().remove(cursor);
  }
}
