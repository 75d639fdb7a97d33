package dev.millrace.net;

import dev.millrace.tls.TlsContexts;

/** The TLS settings and the connection limit that apply to every client connection, on any port. */
public record ConnectionPolicy(TlsContexts tls, ConnectionLimit limit) {}
