package dev.millrace.coordinator;

/**
 * A coordinator's rules and state, for one partition of its log. It does no I/O, and runs ahead of
 * the log: its {@link Shard} holds every answer back until what was stored before it is safe, and
 * drops the whole machine if that fails.
 */
public interface Machine<E> {
  /** Takes in the next entry of the log. */
  void load(E entry);

  /** The whole log has been loaded. */
  void start();

  /** Does what has fallen due. */
  void tick();

  /** By the steady clock, or {@link Alarms#NEVER}. */
  long nextDueMs();

  default void topicsChanged() {}
}
