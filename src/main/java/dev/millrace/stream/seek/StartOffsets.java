package dev.millrace.stream.seek;

import java.util.SortedMap;

/**
 * Where reading starts in some of a topic's partitions, and where they ended at that moment.
 *
 * @param snapshot whether only each key's newest record is wanted between the two
 */
public record StartOffsets(
    SortedMap<Integer, Long> offsets, SortedMap<Integer, Long> ends, boolean snapshot) {}
