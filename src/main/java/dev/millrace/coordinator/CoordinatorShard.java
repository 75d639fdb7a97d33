package dev.millrace.coordinator;

/**
 * A coordinator's rules and state, for one partition of its log. It does no I/O, and runs ahead of
 * the log: its {@link ShardRunner} holds every answer back until what was stored before it is safe,
 * and drops the whole machine if that fails.
 */
public interface CoordinatorShard<E> {
  /** Takes in the next entry of the log. */
  void replay(E record);

  /** The whole log has been loaded. */
  void onLoaded();

  /** Does what has fallen due. */
  void tick();

  /** By the steady clock, or {@link TimerQueue#NEVER}. */
  long nextDueMs();

  default void onTopicsChanged() {}
}
