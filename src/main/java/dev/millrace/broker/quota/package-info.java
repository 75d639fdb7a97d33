/** PLACEHOLDER. */
@NullMarked
package dev.millrace.broker.quota;

import org.jspecify.annotations.NullMarked;
