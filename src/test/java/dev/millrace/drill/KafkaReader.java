package dev.millrace.drill;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.StringDeserializer;

/** A group's consumer. A record counts as acknowledged once a commit past it has been. */
final class KafkaReader extends BackgroundClient {
  final Set<StoredRecord> seen = ConcurrentHashMap.newKeySet();

  private final Map<String, Object> settings;

  KafkaReader(String bootstrap, String group, String protocol) {
    settings =
        Map.of(
            "bootstrap.servers",
            bootstrap,
            "group.id",
            group,
            "group.protocol",
            protocol,
            "enable.auto.commit",
            false,
            "auto.offset.reset",
            "earliest",
            "metadata.max.age.ms",
            1000);
  }

  @Override
  void work() throws InterruptedException {
    try (var consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of(TOPIC));
      List<StoredRecord> uncommitted = new ArrayList<>();
      while (!isStopping()) {
        consumer
            .poll(Duration.ofMillis(200))
            .forEach(each -> uncommitted.add(StoredRecord.of(each)));
        seen.addAll(uncommitted);
        if (!uncommitted.isEmpty() && commit(consumer)) {
          acknowledged.addAll(uncommitted);
          uncommitted.clear();
        }
        Thread.sleep(4 * PACE_MS);
      }
    }
  }

  private static boolean commit(KafkaConsumer<String, String> consumer) {
    try {
      consumer.commitSync(Duration.ofSeconds(5));
      return true;
    } catch (TimeoutException | CommitFailedException | RebalanceInProgressException passing) {
      return false;
    }
  }
}
