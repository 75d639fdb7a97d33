/** PLACEHOLDER. */
@NullMarked
package dev.millrace.partition.leader;

import org.jspecify.annotations.NullMarked;
