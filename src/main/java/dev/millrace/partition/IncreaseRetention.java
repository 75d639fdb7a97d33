package dev.millrace.partition;

import dev.millrace.log.Log;
import dev.millrace.log.read.TimestampAndOffset;
import dev.millrace.metadata.PartitionIncreases.Increase;
import dev.millrace.metadata.Topic;
import io.vertx.core.Future;

/**
 * Makes {@code retention.ms} remove a topic's records from before an increase of its partitions
 * ahead of those from after it. By whole segments, a key's old record could outlast the one that
 * replaced it in another partition, and so come back.
 */
final class IncreaseRetention {
  /** Covers the difference between the leaders' clocks, and between their checks. */
  private static final long MARGIN_MS = 3000;

  private Future<Void> deletion = Future.succeededFuture();

  /**
   * How far retention may go: not past an increase whose earlier records are just being removed.
   */
  static long limit(Topic topic, int partition, long nowMs, long committed) {
    long retentionMs = retentionMs(topic);
    long limit = committed;
    for (Increase increase : topic.increases().all()) {
      if (retentionMs >= 0 && Math.abs(nowMs - increase.timeMs() - retentionMs) < MARGIN_MS) {
        limit = Math.min(limit, increase.endOf(partition));
      }
    }
    return limit;
  }

  /** Removes the expired records that lie below an increase, though their segment goes on. */
  Future<Void> apply(Topic topic, int partition, Log log, long nowMs, long committed) {
    if (retentionMs(topic) < 0 || !deletion.isComplete()) {
      return Future.succeededFuture();
    }
    deletion =
        firstRetainedOffset(topic, partition, log, nowMs, committed)
            .compose(
                start ->
                    start > log.startOffset() ? log.deleteBefore(start) : Future.succeededFuture());
    return deletion;
  }

  /** Where {@link #apply} would have the log start. */
  static Future<Long> firstRetainedOffset(
      Topic topic, int partition, Log log, long nowMs, long committed) {
    long retentionMs = retentionMs(topic);
    long expired = 0;
    for (Increase increase : topic.increases().all()) {
      if (retentionMs >= 0 && nowMs - increase.timeMs() > retentionMs) {
        expired = Math.min(committed, increase.endOf(partition));
      }
    }
    if (expired <= log.startOffset()) {
      return Future.succeededFuture(log.startOffset());
    }
    long end = expired;
    return log.firstAtOrAfter(nowMs - retentionMs, end)
        .map(young -> young.map(TimestampAndOffset::offset).orElse(end));
  }

  /** Negative if it does not matter. */
  private static long retentionMs(Topic topic) {
    return topic.increases().isEmpty() ? -1 : topic.logSettings().retentionMs();
  }
}
