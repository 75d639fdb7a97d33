/** PLACEHOLDER. */
@NullMarked
package dev.millrace.log.state;

import org.jspecify.annotations.NullMarked;
