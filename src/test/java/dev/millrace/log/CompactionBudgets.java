package dev.millrace.log;

import dev.millrace.log.compaction.CompactionBudget;
import dev.millrace.model.Workers;
import io.vertx.core.Future;

/** Budgets for compaction passes in tests. */
public final class CompactionBudgets {
  private CompactionBudgets() {}

  public static CompactionBudget unthrottled(Workers workers, int keyBytes, int stepBytes) {
    return new CompactionBudget(
        workers, keyBytes, stepBytes, readBytes -> Future.succeededFuture());
  }
}
