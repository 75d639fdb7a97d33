/** PLACEHOLDER. */
@NullMarked
package dev.millrace.partition.api;

import org.jspecify.annotations.NullMarked;
