package dev.millrace.partition;

/** What readers can see of a partition: from the start offset up to, not including, the end. */
public record Bounds(long startOffset, long highWatermark) {}
