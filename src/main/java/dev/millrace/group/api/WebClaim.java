package dev.millrace.group.api;

/** A web member, as of the assignment with the number {@code decision}. */
public record WebClaim(String groupId, String memberId, long decision) {}
