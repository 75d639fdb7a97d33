package dev.millrace.web;

import dev.millrace.testing.TestBroker;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** One broker for a class of tests, and clients that close after each. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class WebTestBase {
  TestBroker broker;
  TestHttpClient http;
  private final List<AutoCloseable> clients = new ArrayList<>();

  @BeforeAll
  void startBroker(@TempDir Path folder) {
    broker = configure(new TestBroker(folder)).start();
    http = new TestHttpClient(broker.httpPort());
  }

  @AfterEach
  void closeClients() throws Exception {
    for (AutoCloseable client : clients) {
      client.close();
    }
    clients.clear();
  }

  @AfterAll
  void stopBroker() {
    broker.close();
  }

  TestBroker configure(TestBroker unstarted) {
    return unstarted;
  }

  <T extends AutoCloseable> T closing(T client) {
    clients.add(client);
    return client;
  }

  TestWebSocketClient client() {
    return closing(new TestWebSocketClient(http.port()));
  }

  RawSocketClient rawClient() throws IOException {
    return closing(new RawSocketClient(http.port()));
  }

  /** A new topic with the records 0 to {@code count}, not including it. */
  String topicOf(int partitions, int count) {
    String topic = broker.topic(partitions);
    http.produce(topic, TestJson.numbered(0, count));
    return topic;
  }

  void deleteBefore(String topic, long offset) {
    var before = Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(offset));
    TestBroker.get(broker.admin().deleteRecords(before).all());
  }
}
