package dev.millrace.stream.table;

import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Where a node keeps its key tables, and their bounds.
 *
 * @param cacheBytes for the store's cache, outside the heap
 * @param historyBytes how much of the records that were replaced one table keeps, if that is set
 * @param historyMs how long a table at least remembers what compaction or retention removes
 */
public record TableSettings(
    Path folder,
    long cacheBytes,
    long maxBytes,
    long unusedMs,
    Optional<Long> historyBytes,
    long historyMs) {
  private static final long DEFAULT_HISTORY_BYTES = 256 << 20;

  public static TableSettings of(Config config, Path folder, long heapBytes) {
    return new TableSettings(
        folder,
        Math.min(Math.max(heapBytes / 8, 16 << 20), 64 << 20),
        config.get(Settings.VIEWS_MAX_BYTES).orElse(Long.MAX_VALUE),
        config.get(Settings.VIEWS_UNUSED_MS),
        config.get(Settings.VIEWS_HISTORY_BYTES),
        config.get(Settings.VIEWS_HISTORY_MS));
  }

  /** A larger table takes longer to send, and more changes while it is sent. */
  long historyBytesFor(long tableBytes) {
    return historyBytes.orElse(Math.max(DEFAULT_HISTORY_BYTES, tableBytes / 2));
  }
}
