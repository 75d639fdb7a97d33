package dev.millrace.drill;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** An idempotent producer, none of whose writes may fail. */
final class KafkaWriter extends BackgroundClient {
  private final String bootstrap;

  KafkaWriter(String bootstrap) {
    this.bootstrap = bootstrap;
  }

  static KafkaProducer<String, String> producer(String bootstrap, Map<String, Object> more) {
    Map<String, Object> settings = new HashMap<>(more);
    settings.put("bootstrap.servers", bootstrap);
    settings.put("request.timeout.ms", 3000);
    return new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The callback has the outcome.
  void work() throws InterruptedException {
    Queue<Exception> failures = new ConcurrentLinkedQueue<>();
    try (var producer = producer(bootstrap, Map.of("enable.idempotence", true))) {
      for (int number = 0; !isStopping(); number++) {
        String text = "kafka-" + number;
        producer.send(
            new ProducerRecord<>(TOPIC, number % PARTITIONS, null, text),
            (place, failure) -> {
              if (failure == null) {
                acknowledged.add(new StoredRecord(place.partition(), place.offset(), text));
              } else {
                failures.add(failure);
              }
            });
        Thread.sleep(PACE_MS);
      }
    }
    assertThat(failures).isEmpty();
  }
}
