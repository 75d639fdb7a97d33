/** PLACEHOLDER. */
@NullMarked
package dev.millrace.stream.seek;

import org.jspecify.annotations.NullMarked;
