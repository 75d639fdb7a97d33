/** The WebSocket protocol. */
@NullMarked
package dev.millrace.web.socket;

import org.jspecify.annotations.NullMarked;
