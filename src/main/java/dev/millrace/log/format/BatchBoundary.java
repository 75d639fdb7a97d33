package dev.millrace.log.format;

/** A place between two batches of a segment. Every record before it is below {@code offset}. */
public record BatchBoundary(long offset, long position) {}
