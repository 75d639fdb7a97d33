package dev.millrace.group;

import dev.millrace.coordinator.CoordinatorContext;
import dev.millrace.coordinator.CoordinatorLogger;
import dev.millrace.group.store.GroupRecord;

/** Carries out a shard's effects on the real log, logger and workers. */
record LiveGroupEffects(
    CoordinatorContext<GroupRecord, GroupCoordinator> shardContext,
    CoordinatorLogger logger,
    PatternResolver resolver)
    implements GroupEffects {
  @Override
  public void store(GroupRecord entry) {
    shardContext.append(entry);
  }

  @Override
  public void logInfo(String text) {
    logger.info(text);
  }

  @Override
  public void resolvePattern(String groupId, String pattern) {
    resolver.resolve(groupId, pattern);
  }
}
