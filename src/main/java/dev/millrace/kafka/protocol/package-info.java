/** PLACEHOLDER. */
@NullMarked
package dev.millrace.kafka.protocol;

import org.jspecify.annotations.NullMarked;
