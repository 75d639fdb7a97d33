package dev.millrace.metadata;

import dev.millrace.model.WireId;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A node's heartbeat. The controller registers, fences and unfences nodes from heartbeats alone.
 *
 * @param cleanIncarnation the node's previous incarnation, if it shut down with every log flushed
 */
public record NodeHeartbeat(
    NodeInfo node, Phase phase, @Nullable UUID cleanIncarnation, long appliedVersion) {
  public enum Phase {
    @WireId(0)
    STARTING,
    @WireId(1)
    READY,
    @WireId(2)
    STOPPING
  }
}
