/** PLACEHOLDER. */
@NullMarked
package dev.millrace.log.flush;

import org.jspecify.annotations.NullMarked;
