package dev.millrace.transaction;

import org.jspecify.annotations.Nullable;

/** One record of the coordinator's log. A null standing forgets the id. */
record TransactionLogRecord(String transactionalId, @Nullable TransactionMetadata metadata) {}
