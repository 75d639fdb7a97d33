package dev.millrace.log.format;

import dev.millrace.log.util.BinarySearch;
import dev.millrace.record.Batch;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** The start offset of each leader epoch, in log order. Immutable, so workers can share it. */
public record LeaderEpochHistory(List<EpochEntry> entries) {
  public static final LeaderEpochHistory EMPTY = new LeaderEpochHistory(List.of());

  record EpochEntry(int epoch, long startOffset) {}

  /** The history after this batch is appended. */
  public LeaderEpochHistory with(Batch header) {
    return with(header.leaderEpoch(), header.baseOffset());
  }

  /** The history after offsets of this epoch are appended, from this one on. */
  public LeaderEpochHistory with(int epoch, long offset) {
    if (!entries.isEmpty() && entries.get(entries.size() - 1).epoch == epoch) {
      return this;
    }
    List<EpochEntry> longer = new ArrayList<>(entries);
    longer.add(new EpochEntry(epoch, offset));
    return new LeaderEpochHistory(List.copyOf(longer));
  }

  /** The history with a batch that was missing from the middle of the log when it was read. */
  public LeaderEpochHistory withRestored(Batch header) {
    LeaderEpochHistory merged = before(header.baseOffset()).with(header);
    for (EpochEntry later : entries.subList(countStartedBy(header.baseOffset()), entries.size())) {
      merged = merged.with(later.epoch, later.startOffset);
    }
    return merged;
  }

  /** Where the first epoch after this offset starts, or {@code Long.MAX_VALUE}. */
  public long nextStartAfter(long offset) {
    int started = countStartedBy(offset);
    return started == entries.size() ? Long.MAX_VALUE : entries.get(started).startOffset;
  }

  /** Without the epochs that end at or below this offset. The last epoch always stays. */
  public LeaderEpochHistory from(long startOffset) {
    int ended = countStartedBy(startOffset) - 1;
    return ended <= 0
        ? this
        : new LeaderEpochHistory(List.copyOf(entries.subList(ended, entries.size())));
  }

  /** Without the epochs that start at or past this offset. */
  public LeaderEpochHistory before(long endOffset) {
    return new LeaderEpochHistory(List.copyOf(entries.subList(0, countStartedBy(endOffset - 1))));
  }

  public OptionalInt at(long offset) {
    int started = countStartedBy(offset);
    return started == 0 ? OptionalInt.empty() : OptionalInt.of(entries.get(started - 1).epoch);
  }

  /** Whether the batch has the epoch recorded for its offset, if any is. */
  public boolean agreesWith(Batch header) {
    int started = countStartedBy(header.baseOffset());
    return started == 0 || entries.get(started - 1).epoch == header.leaderEpoch();
  }

  /** The largest epoch that is not above this one, and its end, in a log with these bounds. */
  public Optional<EpochEnd> endOf(int epoch, long startOffset, long endOffset) {
    long end = endOffset;
    for (int i = entries.size() - 1; i >= 0; i--) {
      EpochEntry entry = entries.get(i);
      if (entry.epoch <= epoch) {
        return Optional.of(new EpochEnd(entry.epoch, end));
      }
      end = Math.max(entry.startOffset, startOffset);
    }
    return entries.isEmpty() ? Optional.empty() : Optional.of(new EpochEnd(epoch, end));
  }

  private int countStartedBy(long offset) {
    return BinarySearch.countPassing(entries.size(), i -> entries.get(i).startOffset <= offset);
  }
}
