/**
 * Joins nodes into one cluster. Start at {@link dev.millrace.cluster.Cluster}, which wires together
 * {@code peer} (heartbeats and replication traffic), {@code raft} (the metadata log) and {@code
 * eventbus} (web clients' forwarded requests). A single node loads nothing here but {@link
 * dev.millrace.cluster.ClusterFolder}.
 */
@NullMarked
package dev.millrace.cluster;

import org.jspecify.annotations.NullMarked;
