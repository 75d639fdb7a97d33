package dev.millrace.transaction;

import org.jspecify.annotations.Nullable;

/** One record of the transaction log. Null metadata is a tombstone. */
record TransactionLogRecord(String transactionalId, @Nullable TransactionMetadata metadata) {}
