package dev.millrace.broker.group;

import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A WebSocket subscription's request to join a group.
 *
 * @param name the member's, for display
 * @param filter compared as text with that of the group's other members on the topic
 * @param rebalanceTimeoutMs how long the member may take to release a revoked partition
 */
public record WebJoinRequest(
    String groupId,
    UUID topicId,
    @Nullable String name,
    @Nullable String filter,
    String clientHost,
    int rebalanceTimeoutMs) {}
