/**
 * The write-ahead log, with which one fsync makes small appends to many partitions durable. Start
 * at {@link dev.millrace.log.wal.WriteAheadLog}; {@code WalFormat} has the bytes.
 */
@NullMarked
package dev.millrace.log.wal;

import org.jspecify.annotations.NullMarked;
