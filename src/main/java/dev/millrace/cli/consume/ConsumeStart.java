package dev.millrace.cli.consume;

import dev.millrace.cli.common.TimeParser;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;

/** Where {@code consume} starts reading. */
interface ConsumeStart {
  /** An offset for each partition. The consumer has no assignment, before or after. */
  Map<TopicPartition, Long> find(Consumer<byte[], byte[]> consumer, Map<TopicPartition, Long> ends);

  static ConsumeStart parse(String from) {
    return switch (from) {
      case "earliest" -> (consumer, ends) -> consumer.beginningOffsets(ends.keySet());
      case "latest" -> (consumer, ends) -> ends;
      default -> time(TimeParser.instant(from).toEpochMilli());
    };
  }

  static ConsumeStart last(long records) {
    return new LastRecordsFinder(records);
  }

  private static ConsumeStart time(long timeMs) {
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
