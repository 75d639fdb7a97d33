package dev.millrace.log;

import dev.millrace.record.Aborted;
import java.util.List;

/** Batches, and the aborted transactions that reach into them. The holder releases the slice. */
public record StableRead(Slice slice, List<Aborted> aborted) {}
