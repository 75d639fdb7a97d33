package dev.millrace.log;

/** A leader epoch, and the offset that follows its last record. */
public record EpochEnd(int epoch, long endOffset) {}
