/** PLACEHOLDER. */
@NullMarked
package dev.millrace.group.common;

import org.jspecify.annotations.NullMarked;
