/** PLACEHOLDER. */
@NullMarked
package dev.millrace.pipe.runtime;

import org.jspecify.annotations.NullMarked;
