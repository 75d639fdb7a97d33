package dev.millrace.stream.rows;

import java.nio.ByteBuffer;

/**
 * How much of one partition a table holds. Only an editor changes one, and only its own copy.
 *
 * <pre>
 * leader epoch (4), checksum (4), then the other fields in their order (8 each)
 * </pre>
 */
public final class PartitionProgress {
  public static final int NO_EPOCH = -1;

  static final PartitionProgress EMPTY = new PartitionProgress();

  /** The leader epoch of the last batch applied, which identifies the log up to {@link #end}. */
  int leaderEpoch = NO_EPOCH;

  /** The checksum of that batch, or 0 if it is not known. */
  int checksum;

  /** Expired rows are kept from here on. At most {@link #start}. */
  long oldestStart;

  /** The log start offset. Rows below it have expired. At most {@link #end}. */
  long start;

  /** The next offset to apply. */
  long end;

  /**
   * Every record from here on is known, with the one that it replaced. It may be past {@link #end}
   * while a compacted log is being read.
   */
  long historyFrom;

  /** The rows below this have no history left to trim. */
  long trimmedTo;

  /** The sum of the history bytes of the rows from {@link #trimmedTo} on. */
  long historyBytes;

  public int leaderEpoch() {
    return leaderEpoch;
  }

  public int checksum() {
    return checksum;
  }

  public long oldestStart() {
    return oldestStart;
  }

  public long start() {
    return start;
  }

  public long end() {
    return end;
  }

  public long historyFrom() {
    return historyFrom;
  }

  public long trimmedTo() {
    return trimmedTo;
  }

  public long historyBytes() {
    return historyBytes;
  }

  byte[] encode() {
    ByteBuffer out = ByteBuffer.allocate(2 * Integer.BYTES + 6 * Long.BYTES);
    out.putInt(leaderEpoch).putInt(checksum);
    out.putLong(oldestStart).putLong(start).putLong(end);
    return out.putLong(historyFrom).putLong(trimmedTo).putLong(historyBytes).array();
  }

  static PartitionProgress decode(byte[] stored) {
    ByteBuffer in = ByteBuffer.wrap(stored);
    var progress = new PartitionProgress();
    progress.leaderEpoch = in.getInt();
    progress.checksum = in.getInt();
    progress.oldestStart = in.getLong();
    progress.start = in.getLong();
    progress.end = in.getLong();
    progress.historyFrom = in.getLong();
    progress.trimmedTo = in.getLong();
    progress.historyBytes = in.getLong();
    return progress;
  }
}
