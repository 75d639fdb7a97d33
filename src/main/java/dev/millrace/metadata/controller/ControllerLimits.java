package dev.millrace.metadata.controller;

/**
 * The node's settings that the controller applies to new topics.
 *
 * @param configuredNodes how many nodes {@code cluster.members} lists, or 1
 */
public record ControllerLimits(
    int defaultPartitions, int maxTopics, int maxPartitions, int configuredNodes) {}
