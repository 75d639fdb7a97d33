package dev.millrace.cli.records;

import dev.millrace.cli.common.Text;
import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.Failures;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What became of each record that was sent, by its number in the input. For any thread. */
final class Receipts {
  private static final int MOST_RUNS_SHOWN = 20;

  private record Refused(long line, MillraceException why) {}

  private final long skipped;
  private final Map<Integer, Long> nextOffsets = new TreeMap<>();

  /** Sending stops at the first, so these are no more than were on their way. */
  private final NavigableMap<Long, Refused> refused = new TreeMap<>();

  private long stored;
  private long lastStored;

  Receipts(long skipped) {
    this.skipped = skipped;
  }

  synchronized void stored(long number, int partition, long offset) {
    stored++;
    lastStored = Math.max(lastStored, number);
    nextOffsets.merge(partition, offset + 1, Math::max);
  }

  synchronized long stored() {
    return stored;
  }

  synchronized void refused(long number, long line, Throwable why) {
    refused.put(number, new Refused(line, Failures.translate(why)));
  }

  synchronized Map<Integer, Long> nextOffsets() {
    return new TreeMap<>(nextOffsets);
  }

  synchronized @Nullable String firstRefusal() {
    if (refused.isEmpty()) {
      return null;
    }
    Refused first = refused.firstEntry().getValue();
    return "line " + first.line() + ": " + first.why().getMessage();
  }

  /** For an input that was not sent to its end. */
  synchronized String describe(String topic) {
    boolean inDoubt = refused.values().stream().anyMatch(Receipts::isInDoubt);
    boolean hasHoles = !refused.isEmpty() && refused.firstKey() < lastStored;
    String count =
        stored == 0
            ? "No records were"
            : Text.count(stored, "record") + (stored == 1 ? " was" : " were");
    String sentence = count + " stored in " + topic;
    if (inDoubt) {
      return sentence + " for certain, and perhaps " + refusedLines() + " too.";
    }
    if (hasHoles) {
      return "%s: the first %s, but for %s."
          .formatted(
              sentence, Text.number(Math.max(lastStored, refused.lastKey())), refusedLines());
    }
    return stored == 0
        ? sentence + "."
        : sentence + "; --skip " + (skipped + stored) + " goes on after them.";
  }

  private static boolean isInDoubt(Refused record) {
    return switch (record.why().code()) {
      case UNAVAILABLE, OTHER -> true;
      default -> false;
    };
  }

  private String refusedLines() {
    List<String> runs = new ArrayList<>();
    long from = 0;
    for (Map.Entry<Long, Refused> entry : refused.entrySet()) {
      long line = entry.getValue().line();
      from = refused.containsKey(entry.getKey() - 1) ? from : line;
      if (!refused.containsKey(entry.getKey() + 1)) {
        runs.add(from == line ? Long.toString(line) : from + "-" + line);
      }
    }
    if (refused.size() == 1) {
      return "line " + from;
    }
    return runs.size() <= MOST_RUNS_SHOWN
        ? "lines " + String.join(", ", runs)
        : "lines %s and more, up to %d"
            .formatted(
                String.join(", ", runs.subList(0, MOST_RUNS_SHOWN)),
                refused.lastEntry().getValue().line());
  }
}
