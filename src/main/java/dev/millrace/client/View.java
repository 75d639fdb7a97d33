package dev.millrace.client;

import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.buffer.Buffer;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Each key's newest record, as a read-only map that keeps itself up to date through lost
 * connections and restarts. Any thread may read it. It changes, and calls its handlers, on the
 * context that opened it.
 */
public interface View {
  /**
   * One key's change.
   *
   * @param before null if the key is new to the view
   * @param after null if it was deleted, or has stopped matching
   */
  record Change(Buffer key, @Nullable StoredRecord before, @Nullable StoredRecord after) {}

  /** The rows by key, in no order. It follows the view, and cannot be changed. */
  Map<Buffer, StoredRecord> asMap();

  /** The row whose key is this text in UTF-8. */
  default Optional<StoredRecord> get(String key) {
    return Optional.ofNullable(asMap().get(Buffer.buffer(key)));
  }

  default int size() {
    return asMap().size();
  }

  /** False while it reconnects or catches up, and once it is over. It keeps its rows meanwhile. */
  boolean isLive();

  /** How many records the filter could not be evaluated on. They do not match. */
  long unevaluated();

  /**
   * Called for each present row as if it were new, and then for every change, so that it misses
   * nothing. If it throws, the view fails with that.
   */
  View changeHandler(@Nullable Handler<Change> handler);

  /**
   * Called once if the view fails, even if that was before this call. By default that is logged.
   */
  View exceptionHandler(@Nullable Handler<Throwable> handler);

  Future<Void> close();
}
