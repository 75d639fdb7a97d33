/** What the WebSocket and the HTTP routes say in the same words: errors, limits and places. */
@NullMarked
package dev.millrace.web.common;

import org.jspecify.annotations.NullMarked;
