package dev.millrace.stream;

import static java.util.Objects.requireNonNull;

import dev.millrace.filter.Filter;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Workers;
import dev.millrace.stream.render.Selection;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Builds the selections of one loop's subscribers. Filters are compiled off the loop, and cached.
 */
final class SelectionCompiler {
  private static final int MAX_CACHED_FILTERS = 128;

  private final Workers workers;

  /** By source text, least recently used first. */
  private final Map<String, Future<Filter>> filters = new LinkedHashMap<>(16, 0.75f, true);

  SelectionCompiler(Workers workers) {
    this.workers = workers;
  }

  /**
   * A selection of the records that match both filters.
   *
   * @param forced the filter that the subscriber's token imposes
   * @param filter the subscriber's own filter, which counts as none if it is blank
   */
  Future<Selection> compile(@Nullable String forced, @Nullable String filter, boolean raw) {
    if (forced == null) {
      return compile(filter, raw);
    }
    // Always the second of two, since a reader is told only of failures of that one.
    String narrower = filter == null || filter.isBlank() ? "true" : filter;
    return compile(forced, raw)
        .recover(
            cause ->
                Future.failedFuture(
                    new BrokerException(
                        ErrorCode.TOPIC_AUTHORIZATION_FAILED,
                        "The token's filter is wrong: " + cause.getMessage())))
        .compose(outer -> compile(narrower, raw).map(own -> narrow(outer, own)));
  }

  private Future<Selection> compile(@Nullable String filter, boolean raw) {
    if (filter == null || filter.isBlank()) {
      return Future.succeededFuture(new Selection(null, raw));
    }
    Future<Filter> compiled = filters.get(filter);
    if (compiled == null) {
      compiled = workers.run(() -> Filter.compile(filter));
      filters.put(filter, compiled);
      compiled.onFailure(cause -> filters.remove(filter));
      if (filters.size() > MAX_CACHED_FILTERS) {
        filters.remove(filters.keySet().iterator().next());
      }
    }
    return compiled.map(result -> new Selection(result, raw));
  }

  private static Selection narrow(Selection outer, Selection own) {
    return new Selection(
        requireNonNull(outer.filter()).and(requireNonNull(own.filter())), own.raw());
  }
}
