package dev.millrace.cli.consume;

import dev.millrace.cli.common.TimeParser;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;

/** Where {@code consume} starts reading. */
interface ConsumeStart {
  /**
   * The start offset of each partition. The consumer has no assignment before or after the call.
   */
  Map<TopicPartition, Long> find(
      Consumer<byte[], byte[]> consumer, Map<TopicPartition, Long> endOffsets);

  static ConsumeStart parse(String from) {
    return switch (from) {
      case "earliest" -> (consumer, endOffsets) -> consumer.beginningOffsets(endOffsets.keySet());
      case "latest" -> (consumer, endOffsets) -> endOffsets;
      default -> time(TimeParser.instant(from).toEpochMilli());
    };
  }

  private static ConsumeStart time(long timeMs) {
    return (consumer, endOffsets) -> {
      Map<TopicPartition, Long> times = new HashMap<>();
      endOffsets.keySet().forEach(partition -> times.put(partition, timeMs));
      Map<TopicPartition, Long> startOffsets = new HashMap<>(endOffsets);
      consumer
          .offsetsForTimes(times)
          .forEach(
              (partition, found) -> {
                if (found != null) {
                  startOffsets.put(partition, found.offset());
                }
              });
      return startOffsets;
    };
  }
}
