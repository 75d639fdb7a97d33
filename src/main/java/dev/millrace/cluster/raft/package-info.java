/** The metadata's log, replicated by Apache Ratis. */
@NullMarked
package dev.millrace.cluster.raft;

import org.jspecify.annotations.NullMarked;
