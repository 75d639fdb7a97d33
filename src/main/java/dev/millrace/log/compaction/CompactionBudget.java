package dev.millrace.log.compaction;

import dev.millrace.model.Workers;
import io.vertx.core.Future;

/**
 * What a compaction pass may use.
 *
 * @param keyBytes memory for the offset map. More keys than fit take several passes
 * @param stepBytes about how much one worker job reads, or less of compressed batches
 */
public record CompactionBudget(Workers workers, int keyBytes, int stepBytes, Throttler throttler) {
  /** Paces a pass. Called around each step, on the event loop. */
  public interface Throttler {
    default void beforeStep() {}

    /** Completes when the next step may begin. */
    Future<Void> afterStep(long readBytes);
  }
}
