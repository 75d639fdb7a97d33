/**
 * One partition's batches on disk. Start at {@link dev.millrace.log.Log}, the API, which a {@link
 * dev.millrace.log.LogStore} opens. This package also appends, truncates and applies retention. See
 * docs/storage.md.
 *
 * <p>Each sub-package uses only those on the lines below its own:
 *
 * <pre>
 * repair      finding damage, and replacing it with sound copies
 * compaction  removing superseded records
 * recovery    replaying the write-ahead log, opening a log, and inspecting both offline
 * flush       syncing appends, checkpoints and snapshots
 * wal         the write-ahead log that the logs of one event loop share
 * read        reads by offset and by timestamp
 * state       the in-memory state of an open log, and its invariants
 * txn         aborted transactions
 * segment     segments, their open files, and scanning their batches
 * format      the files in a log's folder, and their layouts
 * util        small shared tools
 * </pre>
 */
@NullMarked
package dev.millrace.log;

import org.jspecify.annotations.NullMarked;
