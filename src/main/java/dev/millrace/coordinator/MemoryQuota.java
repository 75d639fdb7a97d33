package dev.millrace.coordinator;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import org.jspecify.annotations.Nullable;

/** Counts the memory that a coordinator holds. A child's use counts toward its parent too. */
public final class MemoryQuota {
  private final @Nullable MemoryQuota parent;
  private final long limitBytes;
  private final String limitName;
  private long usedBytes;

  /** {@code limitName} finishes the sentence "There is no room within ...". */
  public MemoryQuota(long limitBytes, String limitName) {
    this(null, limitBytes, limitName);
  }

  private MemoryQuota(@Nullable MemoryQuota parent, long limitBytes, String limitName) {
    this.parent = parent;
    this.limitBytes = limitBytes;
    this.limitName = limitName;
  }

  public MemoryQuota child() {
    return child(limitBytes, limitName);
  }

  public MemoryQuota child(long childLimitBytes, String childLimitName) {
    return new MemoryQuota(this, childLimitBytes, childLimitName);
  }

  /**
   * Throws the given error if the growth would pass the limit. Zero or negative growth always
   * passes.
   */
  public void require(long moreBytes, ErrorCode code) {
    if (moreBytes > 0 && usedBytes + moreBytes > limitBytes) {
      throw new BrokerException(
          code, "There is no room within %s (%d bytes)".formatted(limitName, limitBytes));
    }
    if (parent != null) {
      parent.require(moreBytes, code);
    }
  }

  public void add(long bytes) {
    usedBytes += bytes;
    if (parent != null) {
      parent.add(bytes);
    }
  }

  public void clear() {
    add(-usedBytes);
  }
}
