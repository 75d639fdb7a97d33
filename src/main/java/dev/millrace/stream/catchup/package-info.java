/** PLACEHOLDER. */
@NullMarked
package dev.millrace.stream.catchup;

import org.jspecify.annotations.NullMarked;
