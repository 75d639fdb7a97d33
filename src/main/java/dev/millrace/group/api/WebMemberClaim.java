package dev.millrace.group.api;

/** A WebSocket member's id, and the epoch of the assignment under which it read. */
public record WebMemberClaim(String groupId, String memberId, long assignmentEpoch) {}
