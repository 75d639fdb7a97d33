package dev.millrace.log.compaction;

import dev.millrace.model.Workers;
import io.vertx.core.Future;

/**
 * What a pass of compaction may use.
 *
 * @param keyBytes memory for keys. With more keys than fit, it takes several passes
 * @param stepBytes about how much one job of a worker reads, or less of what is compressed
 */
public record CompactionBudget(Workers workers, int keyBytes, int stepBytes, Throttler throttler) {
  /** Told of each step, on the loop. */
  public interface Throttler {
    default void beforeStep() {}

    /** Completes when the next step may begin. */
    Future<Void> afterStep(long readBytes);
  }
}
