/** Pipes to JSON Lines files. */
@NullMarked
package dev.millrace.pipe.file;

import org.jspecify.annotations.NullMarked;
