/** Joins nodes into one broker. A single node loads nothing here but ClusterFolder. */
@NullMarked
package dev.millrace.cluster;

import org.jspecify.annotations.NullMarked;
