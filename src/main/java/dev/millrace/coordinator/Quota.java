package dev.millrace.coordinator;

import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import org.jspecify.annotations.Nullable;

/**
 * Counts the memory that a coordinator holds. A share counts toward the quota that it was taken
 * from.
 */
public final class Quota {
  private final @Nullable Quota whole;
  private final long limitBytes;
  private final String limitName;
  private long usedBytes;

  /** {@code limitName} finishes the sentence "There is no room within ...". */
  public Quota(long limitBytes, String limitName) {
    this(null, limitBytes, limitName);
  }

  private Quota(@Nullable Quota whole, long limitBytes, String limitName) {
    this.whole = whole;
    this.limitBytes = limitBytes;
    this.limitName = limitName;
  }

  public Quota share() {
    return share(limitBytes, limitName);
  }

  public Quota share(long shareBytes, String shareName) {
    return new Quota(this, shareBytes, shareName);
  }

  /** Refuses, with the code given, to grow past the limit. What does not grow always passes. */
  public void require(long moreBytes, ErrorCode code) {
    if (moreBytes > 0 && usedBytes + moreBytes > limitBytes) {
      throw new Refusal(
          code, "There is no room within %s (%d bytes)".formatted(limitName, limitBytes));
    }
    if (whole != null) {
      whole.require(moreBytes, code);
    }
  }

  public void add(long bytes) {
    usedBytes += bytes;
    if (whole != null) {
      whole.add(bytes);
    }
  }

  public void clear() {
    add(-usedBytes);
  }
}
