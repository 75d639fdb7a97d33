/** PLACEHOLDER. */
@NullMarked
package dev.millrace.log.recovery;

import org.jspecify.annotations.NullMarked;
