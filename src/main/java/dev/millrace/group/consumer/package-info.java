/** PLACEHOLDER. */
@NullMarked
package dev.millrace.group.consumer;

import org.jspecify.annotations.NullMarked;
