package dev.millrace.model;

import java.util.UUID;

/** One partition. It goes by topic id, so that a re-created topic never passes for the old one. */
public record PartitionId(UUID topicId, int index) {}
