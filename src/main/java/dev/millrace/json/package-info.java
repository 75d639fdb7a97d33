/**
 * Converts records to and from JSON, with strict reading and writing. Start at {@link
 * dev.millrace.json.RecordJson}. Only Jackson's streaming parser and generator are used, as its
 * databind is slow to load.
 */
@NullMarked
package dev.millrace.json;

import org.jspecify.annotations.NullMarked;
