/** Pipes to HTTP endpoints. */
@NullMarked
package dev.millrace.pipe.http;

import org.jspecify.annotations.NullMarked;
