package dev.millrace.log.state;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Tracks rewrites: the truncations and compaction swaps that change a log's stored bytes. Workers
 * read files without locks, so what one has read is valid only if the count has not changed since
 * it began, and it may not begin while a swap is replacing the files.
 */
final class RewriteTracker {
  /** Rises as a rewrite begins, before any file changes. */
  private int count;

  /** Null unless a swap is running. There is at most one. */
  private @Nullable Promise<Void> swap;

  /** The running swap changes only the files of the offsets below this one. */
  private long swapEndOffset;

  int count() {
    return count;
  }

  /**
   * Completes when the swap that may be replacing this offset's file ends. Null if there is none.
   */
  @Nullable Future<Void> swapCovering(long offset) {
    return swap != null && offset < swapEndOffset ? swap.future() : null;
  }

  void beginTruncation() {
    count++;
  }

  void beginSwap(long endOffset) {
    count++;
    swap = Promise.promise();
    swapEndOffset = endOffset;
  }

  /** Resumes the reads that wait for the swap, whether or not it succeeded. */
  void endSwap() {
    Promise<Void> ended = Objects.requireNonNull(swap);
    swap = null;
    ended.complete();
  }
}
