package dev.millrace.group;

import dev.millrace.bus.Loop;
import dev.millrace.coordinator.CoordinatorContext;
import dev.millrace.coordinator.CoordinatorLogger;
import dev.millrace.group.store.GroupRecord;
import dev.millrace.metadata.MetadataView;

/** Carries out a shard's effects on the real log, logger and workers. */
record LiveGroupEffects(
    CoordinatorContext<GroupRecord, GroupCoordinator> shardContext,
    CoordinatorLogger logger,
    PatternResolver resolver)
    implements GroupEffects {
  static LiveGroupEffects of(
      CoordinatorContext<GroupRecord, GroupCoordinator> shardContext,
      CoordinatorLogger logger,
      Loop loop,
      MetadataView view) {
    PatternResolver.Listener listener =
        (groupId, pattern, topics) ->
            shardContext.run(
                coordinator -> coordinator.onPatternResolved(groupId, pattern, topics));
    return new LiveGroupEffects(shardContext, logger, new PatternResolver(loop, view, listener));
  }

  @Override
  public void store(GroupRecord record) {
    shardContext.append(record);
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
