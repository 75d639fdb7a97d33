package dev.millrace.log.wal;

import dev.millrace.log.format.RecoveryPoint;

/**
 * An append that waits for the write-ahead log's fsync.
 *
 * @param write its number among its log's writes
 */
public record WalWaiter(WalClient client, long write, RecoveryPoint end) {}
