package dev.millrace.log.read;

/** The result of a search by timestamp. */
public record TimestampAndOffset(long timestamp, long offset, int leaderEpoch) {}
