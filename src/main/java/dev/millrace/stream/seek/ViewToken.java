package dev.millrace.stream.seek;

import com.google.common.base.Strings;
import com.google.common.collect.Maps;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.stream.render.Selection;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a view's position holds besides its offsets. Clients keep it as text, so the form has a
 * version.
 *
 * <pre>
 * "1-" filter, and "-" run if that is known. Then for each partition up to the last that is not all zeros:
 * "_" start "-" snapshot end, and "-" leader epoch plus one if that is known
 * </pre>
 *
 * Numbers are in base 36, and a zero is left out.
 *
 * @param filter the {@link Selection#fingerprint} of what the reader was sent. It is 0 if the view
 *     has ever gone on without its token.
 * @param run one of the metadata's {@link dev.millrace.metadata.MetadataHistory#runs}, no earlier
 *     than the one in which the leader epochs began. 0 if it is not known.
 */
public record ViewToken(long filter, long run, Map<Integer, Bounds> partitions) {
  /** Claims nothing, which is always safe. */
  public static final ViewToken UNKNOWN = new ViewToken(0, Map.of());

  /** Suits no selection, so its reader is reset. */
  public static final ViewToken LOST = new ViewToken(Long.MAX_VALUE, Map.of());

  private static final String VERSION = "1";
  private static final int RADIX = 36;
  private static final Pattern HEAD = Pattern.compile(VERSION + "-([0-9a-z]*)(?:-([0-9a-z]+))?");
  private static final Pattern PAIR =
      Pattern.compile("([0-9a-z]*)-([0-9a-z]*)(?:-([0-9a-z]{1,5}))?");

  /**
   * One partition's share.
   *
   * @param start the reader has let go of the records below this, which retention removed
   * @param snapshotEnd it was sent no record that was replaced below this
   * @param leaderEpoch all that it was sent is in the log of this epoch. -1 if that is not known.
   */
  public record Bounds(long start, long snapshotEnd, int leaderEpoch) {
    public static final Bounds ZERO = new Bounds(0, 0);

    public Bounds(long start, long snapshotEnd) {
      this(start, snapshotEnd, -1);
    }

    public Bounds inEpoch(int epoch) {
      return new Bounds(start, snapshotEnd, epoch);
    }
  }

  public ViewToken {
    partitions = Map.copyOf(Maps.filterValues(partitions, bounds -> !bounds.equals(Bounds.ZERO)));
  }

  public ViewToken(long filter, Map<Integer, Bounds> partitions) {
    this(filter, 0, partitions);
  }

  public static ViewToken parse(String text) {
    String[] parts = text.split("_", -1);
    Matcher head = HEAD.matcher(parts[0]);
    Map<Integer, Bounds> partitions = new HashMap<>();
    try {
      for (int i = 1; i < parts.length; i++) {
        Matcher bounds = PAIR.matcher(parts[i]);
        if (bounds.matches()) {
          partitions.put(
              i - 1,
              new Bounds(
                  number(bounds.group(1)),
                  number(bounds.group(2)),
                  (int) number(Strings.nullToEmpty(bounds.group(3))) - 1));
        }
      }
      if (head.matches() && partitions.size() == parts.length - 1) {
        return new ViewToken(
            number(head.group(1)), number(Strings.nullToEmpty(head.group(2))), partitions);
      }
    } catch (NumberFormatException tooLarge) {
      // Refused below.
    }
    throw new BrokerException(
        ErrorCode.INVALID_REQUEST, "view must be true, or the token that the server gave");
  }

  /** False if the reader holds an earlier topic's keys, or what another filter let through. */
  public boolean suits(UUID topicId, Selection selection) {
    return filter == 0 || filter == selection.fingerprint(topicId);
  }

  /** If not, the reader's snapshot may have ended later than the token says. */
  public boolean isExact() {
    return filter != 0;
  }

  public Bounds of(int partition) {
    return partitions.getOrDefault(partition, Bounds.ZERO);
  }

  /** Claims only what both tokens claim. */
  ViewToken min(ViewToken other) {
    Map<Integer, Bounds> common = new HashMap<>(partitions);
    common.replaceAll(
        (index, own) ->
            new Bounds(
                Math.min(own.start, other.of(index).start),
                Math.min(own.snapshotEnd, other.of(index).snapshotEnd),
                Math.min(own.leaderEpoch, other.of(index).leaderEpoch)));
    return new ViewToken(
        filter == other.filter && partitions.equals(other.partitions) ? filter : 0,
        run == other.run ? run : 0,
        common);
  }

  @Override
  public String toString() {
    var text = new StringBuilder(VERSION).append('-').append(digits(filter));
    text.append(run == 0 ? "" : "-" + digits(run));
    int last = partitions.keySet().stream().max(Integer::compare).orElse(-1);
    for (int index = 0; index <= last; index++) {
      text.append('_')
          .append(digits(of(index).start))
          .append('-')
          .append(digits(of(index).snapshotEnd))
          .append(of(index).leaderEpoch < 0 ? "" : "-" + digits(of(index).leaderEpoch + 1L));
    }
    return text.toString();
  }

  private static long number(String digits) {
    return digits.isEmpty() ? 0 : Long.parseLong(digits, RADIX);
  }

  private static String digits(long number) {
    return number == 0 ? "" : Long.toString(number, RADIX);
  }
}
