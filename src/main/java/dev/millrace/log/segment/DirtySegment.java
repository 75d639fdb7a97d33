package dev.millrace.log.segment;

import dev.millrace.log.format.IndexEntry;
import java.util.List;

/**
 * What one flush has to do for a segment.
 *
 * @param indexEntries to write once the segment's bytes are durable
 */
public record DirtySegment(Segment segment, boolean needsFsync, List<IndexEntry> indexEntries) {}
