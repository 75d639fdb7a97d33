/** PLACEHOLDER. */
@NullMarked
package dev.millrace.stream.live;

import org.jspecify.annotations.NullMarked;
