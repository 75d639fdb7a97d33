/**
 * The metadata log and the stored form of its entries. Start at {@link
 * dev.millrace.metadata.store.MetadataLog}. A single node keeps the log in a {@link
 * dev.millrace.metadata.store.MetadataJournal}, and a cluster in Raft ({@code cluster.raft}). Both
 * store the bytes of {@link dev.millrace.metadata.store.MetadataChangeCodec}.
 */
@NullMarked
package dev.millrace.metadata.store;

import org.jspecify.annotations.NullMarked;
