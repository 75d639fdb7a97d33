/**
 * The {@code cluster} command: status, partition reassignment, leader election and node removal.
 * Start at {@code ClusterCommand}.
 */
@NullMarked
package dev.millrace.cli.cluster;

import org.jspecify.annotations.NullMarked;
