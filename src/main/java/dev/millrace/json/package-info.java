/** A record as JSON, both ways, and the strict reading and writing that it rests on. */
@NullMarked
package dev.millrace.json;

import org.jspecify.annotations.NullMarked;
