/** A real broker inside a program's own JVM, for its tests. */
@NullMarked
package dev.millrace.embedded;

import org.jspecify.annotations.NullMarked;
