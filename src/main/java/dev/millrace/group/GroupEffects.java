package dev.millrace.group;

import dev.millrace.group.store.GroupRecord;

/** Where a coordinator leaves the work that it cannot do itself. */
interface GroupEffects {
  /** What is stored in one call of the coordinator must reach the log whole or not at all. */
  void store(GroupRecord record);

  /** A line for the operator. */
  void logInfo(String text);

  /**
   * Asks for the topics that fit the pattern to be passed to {@link
   * GroupCoordinator#onPatternResolved}.
   */
  void resolvePattern(String groupId, String pattern);
}
