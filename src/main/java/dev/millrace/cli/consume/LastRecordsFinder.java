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
      Consumer<byte[], byte[]> consumer, Map<TopicPartition, Long> ends) {
    Map<TopicPartition, Search> searches = new HashMap<>();
    consumer
        .beginningOffsets(ends.keySet())
        .forEach(
            (partition, first) ->
                searches.put(partition, new Search(first, ends.getOrDefault(partition, first))));
    long widest = Math.max(1, MAX_BUFFERED_OFFSETS / ends.size());
    Map<TopicPartition, Search> open = new HashMap<>(searches);
    for (long width = Math.min(records, widest); ; width = Math.min(4 * width, widest)) {
      open.values().removeIf(Search::isDone);
      if (open.isEmpty()) {
        break;
      }
      readWindows(consumer, open, width);
    }
    consumer.unsubscribe();
    Map<TopicPartition, Long> starts = new HashMap<>();
    searches.forEach((partition, search) -> starts.put(partition, search.start));
    return starts;
  }

  private static void readWindows(
      Consumer<byte[], byte[]> consumer, Map<TopicPartition, Search> open, long width) {
    consumer.assign(open.keySet());
    consumer.resume(open.keySet());
    open.forEach((partition, search) -> consumer.seek(partition, search.windowStart(width)));
    Map<TopicPartition, Search> unread = new HashMap<>(open);
    var stall = new StallTimer();
    while (!unread.isEmpty()) {
      var polled = consumer.poll(POLL);
      stall.check(!polled.nextOffsets().isEmpty());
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
