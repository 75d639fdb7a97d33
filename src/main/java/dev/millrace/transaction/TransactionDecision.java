package dev.millrace.transaction;

import dev.millrace.transaction.api.ProducerIdAndEpoch;
import dev.millrace.transaction.api.TransactionParticipants;

/** How a transaction ends, and who must hear. {@code position} is its place in the log. */
record TransactionDecision(
    String transactionalId,
    ProducerIdAndEpoch producer,
    boolean commits,
    long position,
    TransactionParticipants participants) {}
