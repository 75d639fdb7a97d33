package dev.millrace.transaction.api;

/** A transactional id as operators see it. {@code startedMs} is -1 while it is {@code EMPTY}. */
public record TransactionSummary(
    String transactionalId,
    ProducerIdAndEpoch producer,
    TransactionPhase phase,
    int timeoutMs,
    long startedMs,
    TransactionParticipants participants) {}
