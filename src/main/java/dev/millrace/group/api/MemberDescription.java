package dev.millrace.group.api;

import dev.millrace.model.PartitionId;
import dev.millrace.model.WireId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot of a member.
 *
 * @param name a WebSocket member's display name, or a static member's instance id
 * @param partitions its assignment; in a classic group, known only while the group is stable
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
    @WireId(0)
    CLASSIC,
    @WireId(1)
    CONSUMER,
    @WireId(2)
    WEB
  }

  public enum Role {
    @WireId(0)
    ACTIVE,
    @WireId(1)
    STANDBY
  }

  /** What only Kafka's admin APIs show. */
  public sealed interface Detail {
    @WireId(0)
    record Classic(OpaqueBytes metadata, OpaqueBytes assignment) implements Detail {}

    @WireId(1)
    record Consumer(
        int epoch,
        @Nullable String rackId,
        List<String> topics,
        @Nullable String pattern,
        List<PartitionId> target)
        implements Detail {}
  }
}
