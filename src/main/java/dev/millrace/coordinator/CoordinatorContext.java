package dev.millrace.coordinator;

import java.util.function.Consumer;

/** One machine's way to its log, from its loading until it is dropped. */
public interface CoordinatorContext<E, M> {
  /** What is stored in one call of the machine reaches the log whole or not at all. */
  void append(E record);

  /** Where the next entry will lie. It only ever grows, whoever leads and whatever was lost. */
  long position();

  /** The leader epoch of the log. */
  int epoch();

  /** Runs the task once all that has been stored is committed, and never if that fails. */
  void whenCommitted(Runnable task);

  /** Passes an event to the machine, unless it has been dropped. */
  void run(Consumer<M> event);

  boolean isCurrent();

  /** The machine's share, which is given back when it is dropped. */
  MemoryQuota quota();
}
