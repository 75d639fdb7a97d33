/**
 * The aborted transactions of a log. Kafka keeps an index file of them; here {@link
 * dev.millrace.log.txn.AbortedTxnCache} holds most in memory, and the others are found by scanning.
 */
@NullMarked
package dev.millrace.log.txn;

import org.jspecify.annotations.NullMarked;
