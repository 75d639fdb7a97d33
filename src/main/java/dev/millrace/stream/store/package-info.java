/**
 * The embedded store under a node's key tables: sorted bytes, atomic writes and snapshots, on
 * RocksDB. It knows nothing of records. Start at {@link dev.millrace.stream.store.SortedStore}.
 */
@NullMarked
package dev.millrace.stream.store;

import org.jspecify.annotations.NullMarked;
