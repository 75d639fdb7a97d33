/**
 * Snapshots: finds the offset of each key's newest record, so that a subscription can send just
 * those before it goes on with all records. Start at {@link
 * dev.millrace.stream.snapshot.SnapshotScanner}.
 */
@NullMarked
package dev.millrace.stream.snapshot;

import org.jspecify.annotations.NullMarked;
