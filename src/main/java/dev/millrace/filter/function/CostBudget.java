package dev.millrace.filter.function;

/**
 * What one evaluation may still cost. A function that can cost more than one pass over a record
 * charges it first. A unit is about one step of a regular expression.
 */
public final class CostBudget {
  private static final long MAX_COST = 32_000_000;

  private long remaining = MAX_COST;

  /** Throws {@link IllegalArgumentException} once the budget is used up. */
  void charge(long cost) {
    remaining -= cost;
    if (remaining < 0) {
      throw new IllegalArgumentException("it costs too much on this record");
    }
  }
}
