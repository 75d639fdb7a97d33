package dev.millrace.group;

import dev.millrace.group.store.Entry;

/** Where a coordinator leaves the work that it cannot do itself. */
interface Outbox {
  /** What is stored in one call of the coordinator must reach the log whole or not at all. */
  void store(Entry entry);

  /** A line for the operator. */
  void report(String text);

  /** Asks for the topics that fit the pattern to be passed to {@link Coordinator#matched}. */
  void match(String groupId, String pattern);
}
