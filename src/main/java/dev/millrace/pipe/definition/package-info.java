/** PLACEHOLDER. */
@NullMarked
package dev.millrace.pipe.definition;

import org.jspecify.annotations.NullMarked;
