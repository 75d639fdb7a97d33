/** PLACEHOLDER. */
@NullMarked
package dev.millrace.metadata.store;

import org.jspecify.annotations.NullMarked;
