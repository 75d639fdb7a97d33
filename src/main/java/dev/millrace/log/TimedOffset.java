package dev.millrace.log;

/** A record that was found by its time. */
public record TimedOffset(long timestamp, long offset, int leaderEpoch) {}
