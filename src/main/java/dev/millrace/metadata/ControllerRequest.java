package dev.millrace.metadata;

import dev.millrace.bus.Request;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What the controller can be asked. With {@code dryRun} it checks and answers, but stores nothing.
 */
public sealed interface ControllerRequest<R> extends Request<R> {
  /**
   * Takes numbers, where null means the default, or an {@code assignment}: each partition's nodes.
   */
  record CreateTopic(
      String name,
      @Nullable Integer partitions,
      @Nullable Integer replicas,
      List<List<Integer>> assignment,
      List<SettingChange> settings,
      boolean dryRun)
      implements ControllerRequest<Topic> {

    public static CreateTopic withDefaults(String name) {
      return new CreateTopic(name, null, null, List.of(), List.of(), false);
    }
  }

  /** {@code assignment}, if given, has the nodes of each new partition. */
  record AddPartitions(
      UUID topicId, int total, @Nullable List<List<Integer>> assignment, boolean dryRun)
      implements ControllerRequest<Topic> {}

  /** With {@code replace}, the settings that are not named go back to their defaults. */
  record ChangeSettings(UUID topicId, List<SettingChange> changes, boolean replace, boolean dryRun)
      implements ControllerRequest<Topic> {}

  record DeleteTopic(UUID topicId) implements ControllerRequest<Topic> {}

  /** Answered with the first of {@code count} ids that nobody else will ever get. */
  record ReserveProducerIds(int count) implements ControllerRequest<Long> {}
}
