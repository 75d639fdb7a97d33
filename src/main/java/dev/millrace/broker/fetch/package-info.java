/** PLACEHOLDER. */
@NullMarked
package dev.millrace.broker.fetch;

import org.jspecify.annotations.NullMarked;
