package dev.millrace.log;

import dev.millrace.model.Workers;
import io.vertx.core.Future;

/** Budgets for tests' passes of compaction. */
public final class Budgets {
  private Budgets() {}

  public static CompactionBudget withoutRest(Workers workers, int keyBytes, int stepBytes) {
    return new CompactionBudget(
        workers, keyBytes, stepBytes, readBytes -> Future.succeededFuture());
  }
}
