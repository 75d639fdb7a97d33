/** PLACEHOLDER. */
@NullMarked
package dev.millrace.partition.producer;

import org.jspecify.annotations.NullMarked;
