package dev.millrace.log.wal;

/**
 * The bounds of one event loop's write-ahead log.
 *
 * @param maxGroupBytes how much may wait in memory for the next fsync. Under half of a file
 * @param maxAppendBytes a larger append syncs its own segment, rather than be written twice
 */
public record WalLimits(int fileBytes, int maxFiles, int maxGroupBytes, int maxAppendBytes) {
  /** Part of the format: a reader holds one whole file in memory. */
  static final int MAX_FILE_BYTES = 16 << 20;

  private static final int FILES_PER_NODE = 32;
  private static final int MIN_FILES_PER_LOOP = 4;
  private static final int MAX_APPEND_BYTES = 128 << 10;

  /** A loop has two buffers, and all of them together take at most an eighth of the heap's size. */
  private static final int HEAP_SHARE = 16;

  /** Twice what a replay holds in memory for a file of the smallest appends. */
  private static final int HEAP_BYTES_PER_FILE = 12 << 20;

  public static WalLimits forEachOf(int loops) {
    long heapBytes = Runtime.getRuntime().maxMemory();
    int files = (int) Math.min(FILES_PER_NODE, heapBytes / HEAP_BYTES_PER_FILE);
    // A buffer grows by doubling.
    long bufferBytes = Long.highestOneBit(heapBytes / HEAP_SHARE / loops);
    return new WalLimits(
        MAX_FILE_BYTES,
        Math.max(MIN_FILES_PER_LOOP, files / loops),
        (int) Math.min(bufferBytes, MAX_FILE_BYTES / 2) - 2 * WalFormat.BLOCK_BYTES,
        MAX_APPEND_BYTES);
  }
}
