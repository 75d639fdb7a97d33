package dev.millrace.transaction.api;

/** A transactional id as operators see it. {@code startedMs} is -1 while it is {@code EMPTY}. */
public record Overview(
    String transactionalId,
    ProducerEpoch producer,
    Phase phase,
    int timeoutMs,
    long startedMs,
    Parts parts) {}
