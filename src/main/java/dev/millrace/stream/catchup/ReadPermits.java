package dev.millrace.stream.catchup;

/**
 * How many catch-up reads a node runs at once. Filters that no index serves queue apart, so however
 * many there are, another reader waits for at most a few of their reads.
 *
 * @param indexed for the log's readers whose selection {@link Selection#isIndexed is indexed}
 * @param table for such readers of key tables
 */
public record ReadPermits(
    AsyncSemaphore indexed,
    AsyncSemaphore table,
    AsyncSemaphore lookups,
    AsyncSemaphore unindexed) {
  public ReadPermits() {
    this(
        new AsyncSemaphore(4), new AsyncSemaphore(2), new AsyncSemaphore(4), new AsyncSemaphore(2));
  }
}
