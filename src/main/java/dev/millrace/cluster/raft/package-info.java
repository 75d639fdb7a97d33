/**
 * The metadata log of a cluster, replicated by Apache Ratis. Start at {@link
 * dev.millrace.cluster.raft.RaftMetadataLog}.
 */
@NullMarked
package dev.millrace.cluster.raft;

import org.jspecify.annotations.NullMarked;
