/** PLACEHOLDER. */
@NullMarked
package dev.millrace.metadata.settings;

import org.jspecify.annotations.NullMarked;
