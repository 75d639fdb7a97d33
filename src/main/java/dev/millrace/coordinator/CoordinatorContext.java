package dev.millrace.coordinator;

import java.util.function.Consumer;

/** What the runtime gives one shard, from its loading until it is unloaded: chiefly, its log. */
public interface CoordinatorContext<E, M> {
  /** The records appended in one call of the shard reach the log atomically. */
  void append(E record);

  /** The position of the next record. It only ever grows, whoever leads and whatever was lost. */
  long position();

  /** The leader epoch of the log. */
  int epoch();

  /**
   * Runs the task once all records appended so far are committed, and never if their write fails.
   */
  void whenCommitted(Runnable task);

  /** Delivers an event to the shard, unless the shard has been unloaded. */
  void run(Consumer<M> event);

  /** False once the shard has been unloaded. */
  boolean isCurrent();

  /** The shard's own quota, which is released when the shard is unloaded. */
  MemoryQuota quota();
}
