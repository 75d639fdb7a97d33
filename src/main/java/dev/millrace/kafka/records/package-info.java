/** PLACEHOLDER. */
@NullMarked
package dev.millrace.kafka.records;

import org.jspecify.annotations.NullMarked;
