/** Connections to the HTTP port, below their protocols: admission, TLS, deadlines and memory. */
@NullMarked
package dev.millrace.web.net;

import org.jspecify.annotations.NullMarked;
