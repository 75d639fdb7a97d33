package dev.millrace.cluster.peer;

import java.util.List;
import java.util.UUID;

/** Names a cluster and its first voters. One node decides it, and it never changes. */
public record ClusterIdentity(UUID id, List<Voter> initialVoters) {}
