package dev.millrace.bench;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.common.TopicPartition;

/** A stock consumer that prints how many partitions it is given, and stays until it is killed. */
final class GroupReader implements ConsumerRebalanceListener {
  private GroupReader() {}

  static void run(Target target, String topic, String protocol) {
    try (var consumer = target.consumer(Map.of("group.id", protocol, "group.protocol", protocol))) {
      consumer.subscribe(List.of(topic), new GroupReader());
      while (!Thread.interrupted()) {
        consumer.poll(Duration.ofMillis(100));
      }
    }
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
    Load.print("given", partitions.size());
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
    Load.print("taken", partitions.size());
  }
}
