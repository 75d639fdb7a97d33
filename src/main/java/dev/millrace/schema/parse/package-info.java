/** Turns a schema's text into a {@code ParsedSchema} of its format. */
@NullMarked
package dev.millrace.schema.parse;

import org.jspecify.annotations.NullMarked;
