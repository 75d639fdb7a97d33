package dev.millrace.cli.consume;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * Finds the offset of each partition's Nth last record. Transaction markers, aborted records and
 * compaction leave offsets without a record, so it reads backwards in windows and counts.
 */
record LastRecordsFinder(long records) implements ConsumeStart {
  private static final int MAX_BUFFERED_OFFSETS = 1_000_000;
  private static final Duration POLL = Duration.ofMillis(100);

  @Override
  public Map<TopicPartition, Long> find(
      Consumer<byte[], byte[]> consumer, Map<TopicPartition, Long> endOffsets) {
    Map<TopicPartition, Search> searches = new HashMap<>();
    consumer
        .beginningOffsets(endOffsets.keySet())
        .forEach(
            (partition, first) ->
                searches.put(
                    partition, new Search(first, endOffsets.getOrDefault(partition, first))));
    long maxWidth = Math.max(1, MAX_BUFFERED_OFFSETS / endOffsets.size());
    Map<TopicPartition, Search> unfinished = new HashMap<>(searches);
    for (long width = Math.min(records, maxWidth); ; width = Math.min(4 * width, maxWidth)) {
      unfinished.values().removeIf(Search::isDone);
      if (unfinished.isEmpty()) {
        break;
      }
      readWindows(consumer, unfinished, width);
    }
    consumer.unsubscribe();
    Map<TopicPartition, Long> startOffsets = new HashMap<>();
    searches.forEach((partition, search) -> startOffsets.put(partition, search.start));
    return startOffsets;
  }

  private static void readWindows(
      Consumer<byte[], byte[]> consumer, Map<TopicPartition, Search> unfinished, long width) {
    consumer.assign(unfinished.keySet());
    consumer.resume(unfinished.keySet());
    unfinished.forEach((partition, search) -> consumer.seek(partition, search.windowStart(width)));
    Map<TopicPartition, Search> unread = new HashMap<>(unfinished);
    var stallTimer = new StallTimer();
    while (!unread.isEmpty()) {
      var polled = consumer.poll(POLL);
      stallTimer.check(!polled.nextOffsets().isEmpty());
      for (var entry : List.copyOf(unread.entrySet())) {
        Search search = entry.getValue();
        polled.records(entry.getKey()).forEach(search::add);
        if (consumer.position(entry.getKey()) >= search.start) {
          search.endWindow(width);
          consumer.pause(List.of(entry.getKey()));
          unread.remove(entry.getKey());
        }
      }
    }
  }

  private final class Search {
    private final long first;
    private final List<Long> window = new ArrayList<>();
    private long start;
    private long missing = records;

    Search(long first, long end) {
      this.first = first;
      start = end - first <= records ? first : end;
    }

    boolean isDone() {
      return missing == 0 || start <= first;
    }

    long windowStart(long width) {
      return Math.max(first, start - width);
    }

    void add(ConsumerRecord<byte[], byte[]> record) {
      if (record.offset() < start) {
        window.add(record.offset());
      }
    }

    void endWindow(long width) {
      int taken = (int) Math.min(missing, window.size());
      missing -= taken;
      start = missing == 0 ? window.get(window.size() - taken) : windowStart(width);
      window.clear();
    }
  }
}
