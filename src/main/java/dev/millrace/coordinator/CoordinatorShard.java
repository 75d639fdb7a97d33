package dev.millrace.coordinator;

/**
 * A coordinator's state machine for one partition of its log. It does no I/O, and runs ahead of the
 * log: its {@link ShardRunner} defers every response until the records appended before it are
 * committed, and discards the whole shard if a write fails.
 */
public interface CoordinatorShard<E> {
  /**
   * Comes first, if damage has taken records from the log. They may have had any key, so only a key
   * that is {@link #replay replayed} or written from now on has a known value.
   */
  void onLostRecords(String description);

  /** Takes a key's last value from before the loss, while loading. */
  void replayDoubtful(E record);

  /** Applies the next record of the log, while loading. */
  void replay(E record);

  /** Called once the whole log has been replayed. */
  void onLoaded();

  /** Runs the timers that are due. */
  void tick();

  /** The next deadline by the monotonic clock, or {@link TimerQueue#NEVER}. */
  long nextDueMs();

  default void onTopicsChanged() {}
}
