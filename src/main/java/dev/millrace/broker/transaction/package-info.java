/** PLACEHOLDER. */
@NullMarked
package dev.millrace.broker.transaction;

import org.jspecify.annotations.NullMarked;
