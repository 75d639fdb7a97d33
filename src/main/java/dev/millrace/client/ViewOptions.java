package dev.millrace.client;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Which rows a {@link View} holds. */
public final class ViewOptions {
  private @Nullable String filter;
  private int maxRows = 2_000_000;

  public @Nullable String getFilter() {
    return filter;
  }

  /** A CEL expression that the broker applies to each key's newest record. */
  public ViewOptions setFilter(String filter) {
    this.filter = Objects.requireNonNull(filter, "filter");
    return this;
  }

  public int getMaxRows() {
    return maxRows;
  }

  /** With more rows, the view fails with {@code TOO_LARGE}. By default two million. */
  public ViewOptions setMaxRows(int maxRows) {
    if (maxRows < 1) {
      throw new IllegalArgumentException("A view must hold 1 row or more, not " + maxRows);
    }
    this.maxRows = maxRows;
    return this;
  }
}
