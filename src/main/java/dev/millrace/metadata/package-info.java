/**
 * What exists and who owns it: topics, their settings and placement, and producer ids. The
 * controller decides each change, the journal stores it, and every verticle reads the result.
 */
@NullMarked
package dev.millrace.metadata;

import org.jspecify.annotations.NullMarked;
