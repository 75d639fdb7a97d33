/** PLACEHOLDER. */
@NullMarked
package dev.millrace.broker.pipe;

import org.jspecify.annotations.NullMarked;
