/** PLACEHOLDER. */
@NullMarked
package dev.millrace.partition.follower;

import org.jspecify.annotations.NullMarked;
