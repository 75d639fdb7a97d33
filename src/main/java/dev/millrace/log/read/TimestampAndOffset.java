package dev.millrace.log.read;

/** A record that was found by its time. */
public record TimestampAndOffset(long timestamp, long offset, int leaderEpoch) {}
