package dev.millrace.group;

import dev.millrace.group.store.GroupRecord;

/** The side effects that the group coordinator asks for, since it does no I/O itself. */
interface GroupEffects {
  /** The records stored in one call of the coordinator must reach the log atomically. */
  void store(GroupRecord record);

  /** Logs a line for the operator. */
  void logInfo(String text);

  /**
   * Starts matching the pattern. The topics are passed to {@link
   * GroupCoordinator#onPatternResolved}.
   */
  void resolvePattern(String groupId, String pattern);
}
