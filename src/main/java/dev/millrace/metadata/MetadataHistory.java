package dev.millrace.metadata;

import dev.millrace.metadata.settings.TopicSetting;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * What the metadata remembers of its earlier versions, for readers and caches that were away.
 *
 * @param runs a random number for each of the last starts of a node, oldest first. Folders that are
 *     put back from a copy repeat versions and leader epochs, but not these.
 * @param tombstoneTimeCutAt the version at which any topic's {@code delete.retention.ms} was last
 *     lowered
 */
public record MetadataHistory(List<Long> runs, long tombstoneTimeCutAt) {
  public static final MetadataHistory NONE = new MetadataHistory(List.of(), 0);

  private static final int MAX_RUNS = 1000;

  /** Few enough to keep a view's token short. */
  private static final int RUN_BITS = 40;

  /** 0 if no node has started. */
  public long lastRun() {
    return runs.isEmpty() ? 0 : runs.get(runs.size() - 1);
  }

  MetadataHistory afterStartOf(UUID incarnation) {
    long run = incarnation.getLeastSignificantBits() & ((1L << RUN_BITS) - 1);
    Stream<Long> kept = runs.stream().skip(Math.max(0, runs.size() - MAX_RUNS + 1));
    return new MetadataHistory(Stream.concat(kept, Stream.of(run)).toList(), tombstoneTimeCutAt);
  }

  MetadataHistory afterChange(Topic before, Topic after, long version) {
    return tombstoneMs(after) < tombstoneMs(before) ? new MetadataHistory(runs, version) : this;
  }

  private static long tombstoneMs(Topic topic) {
    return Long.parseLong(topic.valueOf(TopicSetting.DELETE_RETENTION_MS));
  }
}
