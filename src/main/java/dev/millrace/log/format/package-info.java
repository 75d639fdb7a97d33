/** PLACEHOLDER. */
@NullMarked
package dev.millrace.log.format;

import org.jspecify.annotations.NullMarked;
