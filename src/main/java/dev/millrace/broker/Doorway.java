package dev.millrace.broker;

import dev.millrace.tls.Tls;

/** What every client's connection passes on its way in, on whichever port. */
public record Doorway(Tls tls, ConnectionLimit limit) {}
