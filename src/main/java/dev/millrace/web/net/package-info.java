/**
 * Connections to the HTTP port, below their protocols: admission, TLS, timeouts and memory. Start
 * at {@link dev.millrace.web.net.WebChannels}.
 */
@NullMarked
package dev.millrace.web.net;

import org.jspecify.annotations.NullMarked;
