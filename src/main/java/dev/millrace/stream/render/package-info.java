/** PLACEHOLDER. */
@NullMarked
package dev.millrace.stream.render;

import org.jspecify.annotations.NullMarked;
