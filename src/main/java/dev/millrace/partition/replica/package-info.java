/** PLACEHOLDER. */
@NullMarked
package dev.millrace.partition.replica;

import org.jspecify.annotations.NullMarked;
