package dev.millrace.stream;

import dev.millrace.stream.seek.ViewToken;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a group that reads a view stores with each committed offset, in its metadata.
 *
 * <pre>
 * "view1" filter partitions start snapshot-end leader-epoch ["shared"] ["fresh" | "reset"], with spaces between
 * </pre>
 *
 * @param filter the fingerprint of the members' filter, or 0 if unknown
 * @param partitions how many the topic had when the group took its snapshot
 * @param isShared whether other members read other partitions, in no order with this one
 * @param owed what the partition's owner was told, and has not committed since
 */
record CommitNote(
    long filter, int partitions, ViewToken.Bounds bounds, boolean isShared, Restart owed) {
  /** Why a partition's keys must be removed. A later constant outweighs an earlier one. */
  enum Restart {
    NONE,
    /** The group has no offset: it is new, or has lost its offsets. */
    FRESH,
    /** The group has an offset, and cannot go on from it. */
    RESET
  }

  private static final Pattern FORM =
      Pattern.compile(
          "view1 (\\d{1,18}) (\\d{1,9}) (\\d{1,18}) (\\d{1,18}) (-?\\d{1,9})( shared)?(?: (fresh|reset))?");

  /** An offset that some other reader stored claims nothing. */
  static CommitNote parse(String metadata, int partitionsNow) {
    Matcher parts = FORM.matcher(metadata);
    if (!parts.matches()) {
      return new CommitNote(0, partitionsNow, ViewToken.Bounds.ZERO, false, Restart.NONE);
    }
    String owed = parts.group(7);
    return new CommitNote(
        Long.parseLong(parts.group(1)),
        Integer.parseInt(parts.group(2)),
        new ViewToken.Bounds(
            Long.parseLong(parts.group(3)),
            Long.parseLong(parts.group(4)),
            Integer.parseInt(parts.group(5))),
        parts.group(6) != null,
        owed == null ? Restart.NONE : Restart.valueOf(owed.toUpperCase(Locale.ROOT)));
  }

  Restart restartFor(long currentFilter) {
    return filter != 0 && filter != currentFilter ? Restart.RESET : owed;
  }

  @Override
  public String toString() {
    return "view1 "
        + filter
        + " "
        + partitions
        + " "
        + bounds.start()
        + " "
        + bounds.snapshotEnd()
        + " "
        + bounds.leaderEpoch()
        + (isShared ? " shared" : "")
        + (owed == Restart.NONE ? "" : " " + owed.name().toLowerCase(Locale.ROOT));
  }
}
