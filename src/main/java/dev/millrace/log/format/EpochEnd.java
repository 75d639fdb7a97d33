package dev.millrace.log.format;

/** A leader epoch, and the offset that follows its last record. */
public record EpochEnd(int epoch, long endOffset) {}
