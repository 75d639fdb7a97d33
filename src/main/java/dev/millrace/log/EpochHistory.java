package dev.millrace.log;

import dev.millrace.record.Batch;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** Where each run of batches with one leader epoch starts. Immutable, so workers can share it. */
record EpochHistory(List<Run> runs) {
  static final EpochHistory EMPTY = new EpochHistory(List.of());

  record Run(int epoch, long startOffset) {}

  EpochHistory with(Batch header) {
    if (!runs.isEmpty() && runs.get(runs.size() - 1).epoch == header.leaderEpoch()) {
      return this;
    }
    List<Run> longer = new ArrayList<>(runs);
    longer.add(new Run(header.leaderEpoch(), header.baseOffset()));
    return new EpochHistory(List.copyOf(longer));
  }

  /** Without the runs that end at or below this offset. The last one always stays. */
  EpochHistory from(long startOffset) {
    int ended = countStartedBy(startOffset) - 1;
    return ended <= 0 ? this : new EpochHistory(List.copyOf(runs.subList(ended, runs.size())));
  }

  EpochHistory before(long endOffset) {
    return new EpochHistory(List.copyOf(runs.subList(0, countStartedBy(endOffset - 1))));
  }

  OptionalInt at(long offset) {
    int started = countStartedBy(offset);
    return started == 0 ? OptionalInt.empty() : OptionalInt.of(runs.get(started - 1).epoch);
  }

  boolean agreesWith(Batch header) {
    int started = countStartedBy(header.baseOffset());
    return started == 0 || runs.get(started - 1).epoch == header.leaderEpoch();
  }

  Optional<EpochEnd> endOf(int epoch, long startOffset, long endOffset) {
    long end = endOffset;
    for (int i = runs.size() - 1; i >= 0; i--) {
      Run run = runs.get(i);
      if (run.epoch <= epoch) {
        return Optional.of(new EpochEnd(run.epoch, end));
      }
      end = Math.max(run.startOffset, startOffset);
    }
    return runs.isEmpty() ? Optional.empty() : Optional.of(new EpochEnd(epoch, end));
  }

  private int countStartedBy(long offset) {
    return Search.countPassing(runs.size(), i -> runs.get(i).startOffset <= offset);
  }
}
