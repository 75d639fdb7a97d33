package dev.millrace.log.segment;

import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.IndexEntry;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one flush has to do for a segment.
 *
 * @param writes null if there is nothing to fsync, or only what recovery found
 * @param indexEntries to write once the segment's bytes are durable
 */
public record DirtySegment(
    Segment segment,
    boolean needsFsync,
    @Nullable UnsyncedWrites writes,
    BatchBoundary end,
    List<IndexEntry> indexEntries) {}
