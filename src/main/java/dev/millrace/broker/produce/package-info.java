/** PLACEHOLDER. */
@NullMarked
package dev.millrace.broker.produce;

import org.jspecify.annotations.NullMarked;
