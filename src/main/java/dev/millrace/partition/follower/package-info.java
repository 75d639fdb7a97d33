/**
 * A partition's follower: it fetches from the leader, appends, and truncates where the logs
 * diverge. Start with {@code ReplicaFetcher}.
 */
@NullMarked
package dev.millrace.partition.follower;

import org.jspecify.annotations.NullMarked;
