package dev.millrace.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.BrokerProcess;
import dev.millrace.testing.TestBroker;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class WebMemoryIT {
  private static final int RECORDS = 50_000;

  /**
   * A copy of the batch for each reader would not fit, and a pass over it for each record not end.
   */
  @Test
  @Timeout(60)
  void aSmallHeapServesAHugeBatchToManyWhoNeverReadAndToOneWithLittleCredit(@TempDir Path folder)
      throws IOException {
    List<RawSocketClient> stalled = new ArrayList<>();
    try (var broker = new BrokerProcess(folder, "-Xmx256m").start()) {
      var http = new TestHttpClient(broker.httpPort());
      http.call("POST", "/v1/topics", "{'name':'huge'}").json(201);
      writeOneBatch(broker.bootstrap());
      for (int n = 0; n < 100; n++) {
        stalled.add(
            new RawSocketClient(http.port())
                .subscribe("huge", "'from':{'offsets':{'0':" + n * 400 + "}}"));
      }
      try (var reader =
          new TestWebSocketClient(http.port()).subscribe("huge", "'from':'earliest','credit':0")) {
        for (int n = 0; n < 1000; n++) {
          assertThat(reader.send("credit", "'records':1").take(1).get(0).get("offset").asInt())
              .isEqualTo(n);
        }
      }
      try (var reader =
          new TestWebSocketClient(http.port())
              .subscribe("huge", "'from':'earliest','filter':'deleted'")) {
        reader.expectNothingUpTo(RECORDS);
        http.produce("huge", "{}");
        assertThat(reader.take(1).get(0).get("offset").asInt()).isEqualTo(RECORDS);
      }
      assertThat(broker.output()).doesNotContain("ERROR");
    } finally {
      for (RawSocketClient client : stalled) {
        client.close();
      }
    }
  }

  private static void writeOneBatch(String bootstrap) {
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            bootstrap,
            "compression.type",
            "zstd",
            "linger.ms",
            20_000,
            "batch.size",
            64 << 20,
            "buffer.memory",
            128 << 20);
    try (var producer =
        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      var record = new ProducerRecord<String, String>("huge", "x".repeat(1000));
      for (int n = 1; n < RECORDS; n++) {
        var unused = producer.send(record);
      }
      var last = producer.send(record);
      producer.flush();
      assertThat(TestBroker.get(last).offset()).isEqualTo(RECORDS - 1);
    }
  }
}
