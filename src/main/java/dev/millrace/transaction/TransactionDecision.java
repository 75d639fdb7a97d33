package dev.millrace.transaction;

import dev.millrace.transaction.api.ProducerIdAndEpoch;
import dev.millrace.transaction.api.TransactionParticipants;

/**
 * A commit or an abort, and the participants that need its marker. {@code position} is its place in
 * the transaction log.
 */
record TransactionDecision(
    String transactionalId,
    ProducerIdAndEpoch producer,
    boolean commits,
    long position,
    TransactionParticipants participants) {}
