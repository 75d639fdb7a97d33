package dev.millrace.metadata.progress;

import dev.millrace.model.WireId;

/**
 * How far a replica has come: it has had every record below the offset, committed and synced.
 *
 * @param epoch the leader epoch of the last of those records, which tells them from others that
 *     once had the same offsets
 */
public record ReplicaMark(long offset, int epoch, Kind kind) {
  public static final int UNKNOWN_EPOCH = -1;
  public static final ReplicaMark NONE = new ReplicaMark(0, UNKNOWN_EPOCH, Kind.AT_LEAST);

  /** What is known of the records past the offset. */
  public enum Kind {
    /** The replica may have had more. */
    @WireId(0)
    AT_LEAST,

    /** Its log ended there when it was closed. */
    @WireId(1)
    EXACT,

    /** It has lost records, cannot say how many, and has not been in sync since. */
    @WireId(2)
    INCOMPLETE
  }

  public boolean isIncomplete() {
    return kind == Kind.INCOMPLETE;
  }

  public ReplicaMark as(Kind other) {
    return new ReplicaMark(offset, epoch, other);
  }
}
