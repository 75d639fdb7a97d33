package dev.millrace.metadata;

import dev.millrace.metadata.progress.NodeMark;
import dev.millrace.model.WireId;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A node's heartbeat. The controller registers, fences and unfences nodes from heartbeats alone.
 *
 * @param cleanIncarnation the node's previous incarnation, if it shut down with every log flushed
 * @param startedFrom the number of the mark that its data folder had when it started
 * @param mark the latest that this incarnation has stored
 */
public record NodeHeartbeat(
    NodeInfo node,
    Phase phase,
    @Nullable UUID cleanIncarnation,
    long appliedVersion,
    long startedFrom,
    NodeMark mark) {
  public enum Phase {
    @WireId(0)
    STARTING,
    @WireId(1)
    READY,
    @WireId(2)
    STOPPING
  }
}
