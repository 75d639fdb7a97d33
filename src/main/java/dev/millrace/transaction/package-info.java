/**
 * The transaction coordinator: it tracks the partitions and groups of each transaction, decides to
 * commit or abort, and writes the markers.
 *
 * <p>Start with {@code TransactionCoordinator}, which passes each request to its handler. A commit
 * is decided in {@code EndTxnHandler}, and {@code TransactionMarkerSender} takes it to the
 * participants.
 */
@NullMarked
package dev.millrace.transaction;

import org.jspecify.annotations.NullMarked;
