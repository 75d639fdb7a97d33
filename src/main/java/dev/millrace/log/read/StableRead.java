package dev.millrace.log.read;

import dev.millrace.record.AbortedTxn;
import java.util.List;

/** Batches, and the aborted transactions that overlap them. The holder releases the slice. */
public record StableRead(Slice slice, List<AbortedTxn> aborted) {}
