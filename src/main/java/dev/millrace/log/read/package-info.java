/** PLACEHOLDER. */
@NullMarked
package dev.millrace.log.read;

import org.jspecify.annotations.NullMarked;
