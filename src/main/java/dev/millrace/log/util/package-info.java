/** PLACEHOLDER. */
@NullMarked
package dev.millrace.log.util;

import org.jspecify.annotations.NullMarked;
