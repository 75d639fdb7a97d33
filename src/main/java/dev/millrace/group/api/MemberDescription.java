package dev.millrace.group.api;

import dev.millrace.model.PartitionId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A member at one moment.
 *
 * @param name a WebSocket member's display name, or a static member's instance id
 * @param partitions what it holds; in a classic group, known only while that is stable
 */
public record MemberDescription(
    String id,
    @Nullable String name,
    Kind kind,
    String clientId,
    String clientHost,
    Role role,
    List<PartitionId> partitions,
    Detail detail) {

  /** How the member talks to the broker. */
  public enum Kind {
    CLASSIC,
    CONSUMER,
    WEB
  }

  public enum Role {
    ACTIVE,
    STANDBY
  }

  /** What only Kafka's admin calls show. */
  public sealed interface Detail {
    record Classic(OpaqueBytes metadata, OpaqueBytes assignment) implements Detail {}

    record Consumer(
        int epoch,
        @Nullable String rackId,
        List<String> topics,
        @Nullable String pattern,
        List<PartitionId> target)
        implements Detail {}
  }
}
