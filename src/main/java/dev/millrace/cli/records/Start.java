package dev.millrace.cli.records;

import dev.millrace.cli.common.Times;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;

/** Where reading begins. */
interface Start {
  /** An offset for each partition. The consumer has no assignment, before or after. */
  Map<TopicPartition, Long> find(Consumer<byte[], byte[]> consumer, Map<TopicPartition, Long> ends);

  static Start parse(String from) {
    return switch (from) {
      case "earliest" -> (consumer, ends) -> consumer.beginningOffsets(ends.keySet());
      case "latest" -> (consumer, ends) -> ends;
      default -> time(Times.instant(from).toEpochMilli());
    };
  }

  static Start last(long records) {
    return new LastRecords(records);
  }

  private static Start time(long timeMs) {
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
