package dev.millrace.cli.produce;

import dev.millrace.cli.common.TextFormat;
import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.common.ClientErrors;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The outcome of each record that was sent, by its number in the input. Thread-safe. */
final class SendResults {
  private static final int MAX_RANGES_SHOWN = 20;

  private record FailedRecord(long line, MillraceException error) {}

  private final long skipped;
  private final Map<Integer, Long> nextOffsets = new TreeMap<>();

  /** Sending stops at the first failure, so this holds no more records than were in flight. */
  private final NavigableMap<Long, FailedRecord> failed = new TreeMap<>();

  private long stored;
  private long lastStored;

  SendResults(long skipped) {
    this.skipped = skipped;
  }

  synchronized void stored(int count, long lastNumber, int partition, long nextOffset) {
    stored += count;
    lastStored = Math.max(lastStored, lastNumber);
    nextOffsets.merge(partition, nextOffset, Math::max);
  }

  synchronized long stored() {
    return stored;
  }

  synchronized void failed(long number, long line, Throwable error) {
    failed.put(number, new FailedRecord(line, ClientErrors.translate(error)));
  }

  synchronized Map<Integer, Long> nextOffsets() {
    return new TreeMap<>(nextOffsets);
  }

  synchronized @Nullable String firstError() {
    if (failed.isEmpty()) {
      return null;
    }
    FailedRecord first = failed.firstEntry().getValue();
    return "line " + first.line() + ": " + first.error().getMessage();
  }

  /**
   * Says which records were stored and how to resume, for an input that was not sent to its end.
   */
  synchronized String describe(String topic) {
    boolean inDoubt = failed.values().stream().anyMatch(SendResults::isInDoubt);
    boolean hasGaps = !failed.isEmpty() && failed.firstKey() < lastStored;
    String count =
        stored == 0
            ? "No records were"
            : TextFormat.count(stored, "record") + (stored == 1 ? " was" : " were");
    String sentence = count + " stored in " + topic;
    if (inDoubt) {
      return sentence + " for certain, and perhaps " + failedLines() + " too.";
    }
    if (hasGaps) {
      return "%s: the first %s, but for %s."
          .formatted(
              sentence, TextFormat.number(Math.max(lastStored, failed.lastKey())), failedLines());
    }
    return stored == 0
        ? sentence + "."
        : sentence + "; --skip " + (skipped + stored) + " goes on after them.";
  }

  private static boolean isInDoubt(FailedRecord record) {
    return switch (record.error().code()) {
      case UNAVAILABLE, OTHER -> true;
      default -> false;
    };
  }

  private String failedLines() {
    List<String> ranges = new ArrayList<>();
    long from = 0;
    for (Map.Entry<Long, FailedRecord> entry : failed.entrySet()) {
      long line = entry.getValue().line();
      from = failed.containsKey(entry.getKey() - 1) ? from : line;
      if (!failed.containsKey(entry.getKey() + 1)) {
        ranges.add(from == line ? Long.toString(line) : from + "-" + line);
      }
    }
    if (failed.size() == 1) {
      return "line " + from;
    }
    return ranges.size() <= MAX_RANGES_SHOWN
        ? "lines " + String.join(", ", ranges)
        : "lines %s and more, up to %d"
            .formatted(
                String.join(", ", ranges.subList(0, MAX_RANGES_SHOWN)),
                failed.lastEntry().getValue().line());
  }
}
