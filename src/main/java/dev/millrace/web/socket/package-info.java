/**
 * The WebSocket protocol. From the bottom up: {@link dev.millrace.web.socket.WebSocketTransport}
 * moves bytes, {@link dev.millrace.web.socket.WebSocketConnection} handles frames and backpressure,
 * and {@link dev.millrace.web.socket.SocketSession} executes commands. Start at the session.
 */
@NullMarked
package dev.millrace.web.socket;

import org.jspecify.annotations.NullMarked;
