package dev.millrace.transaction;

import dev.millrace.transaction.api.Parts;
import dev.millrace.transaction.api.ProducerEpoch;

/** How a transaction ends, and who must hear. {@code position} is its place in the log. */
record Decision(
    String transactionalId, ProducerEpoch producer, boolean commits, long position, Parts parts) {}
