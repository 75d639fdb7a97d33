package dev.millrace.cli.consume;

import dev.millrace.cli.common.TimeParser;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;

/** Where reading begins. */
interface StartPosition {
  /** An offset for each partition. The consumer has no assignment, before or after. */
  Map<TopicPartition, Long> find(Consumer<byte[], byte[]> consumer, Map<TopicPartition, Long> ends);

  static StartPosition parse(String from) {
    return switch (from) {
      case "earliest" -> (consumer, ends) -> consumer.beginningOffsets(ends.keySet());
      case "latest" -> (consumer, ends) -> ends;
      default -> time(TimeParser.instant(from).toEpochMilli());
    };
  }

  static StartPosition last(long records) {
    return new LastRecordsFinder(records);
  }

  private static StartPosition time(long timeMs) {
    return (consumer, ends) -> {
      Map<TopicPartition, Long> times = new HashMap<>();
      ends.keySet().forEach(partition -> times.put(partition, timeMs));
      Map<TopicPartition, Long> starts = new HashMap<>(ends);
      consumer
          .offsetsForTimes(times)
          .forEach(
              (partition, found) -> {
                if (found != null) {
                  starts.put(partition, found.offset());
                }
              });
      return starts;
    };
  }
}
