/** PLACEHOLDER. */
@NullMarked
package dev.millrace.stream.snapshot;

import org.jspecify.annotations.NullMarked;
