/**
 * A record as JSON, both ways, and the strict reading and writing that it rests on. Start at {@link
 * dev.millrace.json.RecordJson}. Only Jackson's streaming parser and generator are used, as its
 * databind is slow to load.
 */
@NullMarked
package dev.millrace.json;

import org.jspecify.annotations.NullMarked;
