package dev.millrace.cli;

import static dev.millrace.testing.TestBroker.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.millrace.cli.common.Terminal;
import dev.millrace.client.MillraceClient;
import dev.millrace.client.View;
import dev.millrace.testing.TestBroker;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Readers that hold a and b are stalled, while the node loses all memory of a. */
class OvertakenReadersTest {
  private final CompletableFuture<Boolean> stalled = new CompletableFuture<>();
  private final CompletableFuture<Boolean> overtaken = new CompletableFuture<>();

  @TempDir Path folder;
  private TestBroker broker;
  private String topic;

  @BeforeEach
  void start() {
    broker = new TestBroker(folder).start();
    topic = broker.topic(1);
    put("a");
    put("b");
  }

  @AfterEach
  void stop() {
    overtaken.complete(true);
    broker.close();
  }

  @Test
  void theCommandRetractsWhatItPrintedAndPrintsANewSnapshot() throws IOException {
    var out =
        new ByteArrayOutputStream() {
          @Override
          public void flush() {
            if (size() > 0) {
              stall();
            }
          }
        };
    var err = new ByteArrayOutputStream();
    var environment = Map.of("MILLRACE_SERVER", broker.bootstrap());
    var terminal = new Terminal(InputStream.nullInputStream(), out, err, environment, fd -> false);
    String[] args = {"consume", topic, "--from=snapshot", "--follow", "--json", "--count=6"};
    var exit = new CompletableFuture<Integer>();
    new Thread(() -> exit.complete(Main.run(terminal, args))).start();

    overtake();

    assertThat(get(exit)).isZero();
    assertThat(out.toString(UTF_8).lines().map(JsonObject::new))
        .map(json -> (json.containsKey("retracted") ? "-" : "+") + json.getString("key"))
        .containsExactly("+a", "+b", "-a", "-b", "+b", "+c");
    assertThat(err.toString(UTF_8)).contains("Every key is retracted");
  }

  @Test
  void aJavaViewTellsOnlyOfTheDifference() throws IOException {
    Vertx vertx = Vertx.vertx();
    try {
      MillraceClient client = MillraceClient.connect(vertx, broker.bootstrap()).await();
      List<String> changes = new CopyOnWriteArrayList<>();
      View view = client.view(topic).await();
      view.changeHandler(
          change -> {
            stall();
            changes.add((change.after() == null ? "-" : "+") + change.key());
          });

      overtake();

      await().until(() -> changes.contains("+c") && view.isLive());
      assertThat(changes).containsExactlyInAnyOrder("+a", "+b", "-a", "+c");
      client.close().await();
    } finally {
      vertx.close().await();
    }
  }

  private void stall() {
    stalled.complete(true);
    get(overtaken);
  }

  private void overtake() throws IOException {
    get(stalled);
    broker.stop();
    MoreFiles.deleteRecursively(folder.resolve("views"), RecursiveDeleteOption.ALLOW_INSECURE);
    broker.start();
    var first = Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(1));
    get(broker.admin().deleteRecords(first).all());
    put("c");
    overtaken.complete(true);
  }

  private void put(String key) {
    get(broker.producer(Map.of()).send(new ProducerRecord<>(topic, key, "1")));
  }
}
