package dev.millrace.log;

/** A place between two batches of a segment. Every record before it is below {@code offset}. */
record Boundary(long offset, long position) {}
