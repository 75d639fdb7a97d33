/** PLACEHOLDER. */
@NullMarked
package dev.millrace.broker.group;

import org.jspecify.annotations.NullMarked;
