package dev.millrace.stream.seek;

import java.util.SortedMap;

/**
 * The offsets at which reading starts in some of a topic's partitions, and the partitions' last
 * stable offsets at that moment.
 *
 * @param snapshot whether only each key's newest record is wanted between the two
 */
public record StartOffsets(
    SortedMap<Integer, Long> offsets, SortedMap<Integer, Long> ends, boolean snapshot) {}
