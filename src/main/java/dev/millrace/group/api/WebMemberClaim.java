package dev.millrace.group.api;

/** A web member, as of the assignment with the number {@code assignmentEpoch}. */
public record WebMemberClaim(String groupId, String memberId, long assignmentEpoch) {}
