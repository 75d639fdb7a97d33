package dev.millrace.cluster.peer;

import java.util.List;
import java.util.UUID;

/** A cluster's id and its initial voters. One node decides them, and they never change. */
public record ClusterIdentity(UUID id, List<Voter> initialVoters) {}
