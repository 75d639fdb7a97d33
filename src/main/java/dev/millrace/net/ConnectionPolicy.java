package dev.millrace.net;

import dev.millrace.tls.TlsContexts;

/** What every client's connection passes on its way in, on whichever port. */
public record ConnectionPolicy(TlsContexts tls, ConnectionLimit limit) {}
