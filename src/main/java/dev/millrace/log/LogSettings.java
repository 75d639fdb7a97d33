package dev.millrace.log;

/** When a log starts a new segment, and how much it keeps. Retention may be {@link #NO_LIMIT}. */
public record LogSettings(
    long segmentBytes, long segmentMs, long retentionMs, long retentionBytes) {
  public static final long NO_LIMIT = -1;
}
