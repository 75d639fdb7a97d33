package dev.millrace.metadata.controller;

import org.jspecify.annotations.Nullable;

/**
 * The node's settings that the controller applies to new topics.
 *
 * @param configuredNodes how many nodes {@code cluster.members} lists, or 1
 * @param auditRetention null if the audit trail is off
 */
public record ControllerLimits(
    int defaultPartitions,
    int maxTopics,
    int maxPartitions,
    int configuredNodes,
    @Nullable AuditRetention auditRetention) {

  /** {@code bytes} is -1 for no limit. */
  public record AuditRetention(long ms, long bytes) {}
}
