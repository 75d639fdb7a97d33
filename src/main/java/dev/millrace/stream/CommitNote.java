package dev.millrace.stream;

import dev.millrace.stream.seek.ViewToken;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a group that reads a view stores with each committed offset, in its metadata.
 *
 * <pre>
 * "view1" filter partitions start snapshot-end leader-epoch, and "reset" if a reset is owed, with spaces between
 * </pre>
 *
 * @param filter the fingerprint of the members' filter, or 0 if unknown
 * @param partitions how many the topic had when the group took its snapshot
 * @param isResetOwed whether the member that was sent a reset has not committed since
 */
record CommitNote(long filter, int partitions, ViewToken.Bounds bounds, boolean isResetOwed) {
  private static final Pattern FORM =
      Pattern.compile("view1 (\\d{1,18}) (\\d{1,9}) (\\d{1,18}) (\\d{1,18}) (-?\\d{1,9})( reset)?");

  /** An offset that some other reader stored claims nothing. */
  static CommitNote parse(String metadata, int partitionsNow) {
    Matcher parts = FORM.matcher(metadata);
    return parts.matches()
        ? new CommitNote(
            Long.parseLong(parts.group(1)),
            Integer.parseInt(parts.group(2)),
            new ViewToken.Bounds(
                Long.parseLong(parts.group(3)),
                Long.parseLong(parts.group(4)),
                Integer.parseInt(parts.group(5))),
            parts.group(6) != null)
        : new CommitNote(0, partitionsNow, ViewToken.Bounds.ZERO, false);
  }

  boolean requiresReset(long currentFilter) {
    return isResetOwed || (filter != 0 && filter != currentFilter);
  }

  @Override
  public String toString() {
    String numbers =
        filter
            + " "
            + partitions
            + " "
            + bounds.start()
            + " "
            + bounds.snapshotEnd()
            + " "
            + bounds.leaderEpoch();
    return "view1 " + numbers + (isResetOwed ? " reset" : "");
  }
}
