package dev.millrace.log.format;

/** A position between two batches of a segment. Every record before it is below {@code offset}. */
public record BatchBoundary(long offset, long position) {}
