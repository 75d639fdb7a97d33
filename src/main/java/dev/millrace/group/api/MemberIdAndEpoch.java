package dev.millrace.group.api;

import org.jspecify.annotations.Nullable;

/**
 * The member id and epoch that a Kafka client sends with a request, not yet validated.
 *
 * @param memberId "" from a client that is not a member
 * @param epoch its generation or member epoch; negative from a client that has none
 * @param connection the connection that carried the request
 */
public record MemberIdAndEpoch(
    String memberId, @Nullable String instanceId, int epoch, ConnectionId connection) {}
