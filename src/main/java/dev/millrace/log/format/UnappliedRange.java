package dev.millrace.log.format;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Encloses the offsets whose batches the state machine has not been given, because they were
 * damaged or skipped. Snapshots past its start lack them too, so it is stored before any of those.
 * It is stored as the name of an empty file, which a full disk still allows.
 *
 * @param epochsHiddenBelow for damage in the range below this offset the leader epoch history is a
 *     guess, because it had to be read from the same bytes. 0 if there is no such damage
 */
public record UnappliedRange(long fromOffset, long toOffset, long epochsHiddenBelow) {
  private static final String OFFSET = "(0[0-8][0-9]{18})";
  private static final Pattern NAME =
      Pattern.compile(OFFSET + "-" + OFFSET + "-" + OFFSET + "\\.unapplied");

  /** The smallest range that encloses both. */
  public UnappliedRange with(@Nullable UnappliedRange other) {
    return other == null
        ? this
        : new UnappliedRange(
            Math.min(fromOffset, other.fromOffset),
            Math.max(toOffset, other.toOffset),
            Math.max(epochsHiddenBelow, other.epochsHiddenBelow));
  }

  /** The part between these offsets, or null if there is none. */
  public @Nullable UnappliedRange within(long startOffset, long endOffset) {
    long from = Math.max(fromOffset, startOffset);
    long to = Math.min(toOffset, endOffset);
    return from < to ? new UnappliedRange(from, to, Math.min(epochsHiddenBelow, to)) : null;
  }

  public boolean overlaps(long from, long to) {
    return Math.max(fromOffset, from) < Math.min(toOffset, to);
  }

  /** What the folder's entries record. A crash can leave two names. */
  public static @Nullable UnappliedRange in(List<Path> entries) {
    UnappliedRange all = null;
    for (Path entry : entries) {
      Matcher name = NAME.matcher(String.valueOf(entry.getFileName()));
      if (name.matches()) {
        long from = Long.parseLong(name.group(1));
        long to = Long.parseLong(name.group(2));
        all = new UnappliedRange(from, to, Long.parseLong(name.group(3))).with(all);
      }
    }
    return all;
  }

  /** Durably replaces what the folder records. */
  public static void store(@Nullable UnappliedRange range, LogFolder folder) throws IOException {
    List<Path> entries = folder.disk().list(folder.path());
    Path file = range == null ? null : range.fileIn(folder);
    if (file != null) {
      folder.disk().open(file).close();
      folder.sync();
    }
    for (Path entry : entries) {
      if (!entry.equals(file) && in(List.of(entry)) != null) {
        folder.disk().delete(entry);
        folder.sync();
      }
    }
  }

  private Path fileIn(LogFolder folder) {
    return folder
        .path()
        .resolve(
            String.format(
                Locale.ROOT,
                "%020d-%020d-%020d.unapplied",
                fromOffset,
                toOffset,
                epochsHiddenBelow));
  }
}
