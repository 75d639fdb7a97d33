package dev.millrace.model;

import java.util.UUID;

/**
 * A partition's identity. It uses the topic's id, so that a re-created topic is never mistaken for
 * the old one.
 */
public record PartitionId(UUID topicId, int index) {}
