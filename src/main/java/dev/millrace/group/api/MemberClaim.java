package dev.millrace.group.api;

import org.jspecify.annotations.Nullable;

/**
 * Who a Kafka client says it is in a group.
 *
 * @param memberId "" from a client that is no member
 * @param epoch its generation or member epoch; negative from a client that has none
 * @param connection what carried the claim
 */
public record MemberClaim(
    String memberId, @Nullable String instanceId, int epoch, ConnectionId connection) {}
