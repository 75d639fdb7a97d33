package dev.millrace.cli;

import static dev.millrace.testing.TestBroker.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.cli.common.Terminal;
import dev.millrace.record.KeyPartitioner;
import dev.millrace.testing.Cli;
import dev.millrace.testing.TestBroker;
import io.vertx.core.json.JsonObject;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Inputs that take many batches. */
class BulkProduceTest {
  @TempDir static Path folder;
  private static TestBroker broker;

  @BeforeAll
  static void start() {
    broker = new TestBroker(folder).start();
  }

  @AfterAll
  static void stop() {
    broker.close();
  }

  @Test
  void eachKeyGoesToItsPartitionInOrderInBatchesThatFit() {
    String topic = broker.topic(3, "max.message.bytes", "3000");
    cli().input(lines(0, 3000)).run("produce", topic, "--key-field=n", "--compression=lz4").ok();

    var byPartition =
        cli().run("consume", topic, "--json").lines().stream()
            .map(JsonObject::new)
            .collect(groupingBy(record -> record.getInteger("partition")));
    for (int partition = 0; partition < 3; partition++) {
      int wanted = partition;
      assertThat(
              byPartition.get(partition).stream().map(record -> record.getString("key")).toList())
          .isEqualTo(
              IntStream.range(0, 3000)
                  .mapToObj(Integer::toString)
                  .filter(key -> KeyPartitioner.partitionOf(key.getBytes(UTF_8), 3) == wanted)
                  .toList());
    }
  }

  @Test
  void aRefusalInTheMiddleOfABatchNamesItsLine() {
    String topic = broker.topic(1, "message.timestamp.before.max.ms", "3600000");
    String records = "{\"value\":1}\n".repeat(40);

    Cli.Result result =
        cli()
            .input(records + "{\"timestamp\":1}\n" + records)
            .run("produce", topic, "--format=records");

    assertThat(result.failure()).contains("line 41:", "--skip 40");
    assertThat(cli().run("consume", topic).lines()).hasSize(40);
  }

  @Test
  void aPipeGoesOnThroughARestartOfTheBroker() throws IOException {
    String topic = broker.topic(1);
    var err = new ByteArrayOutputStream();
    var exit = new CompletableFuture<Integer>();
    try (var pipe = new PipedOutputStream()) {
      var variables = Map.of("MILLRACE_SERVER", broker.bootstrap());
      var terminal =
          new Terminal(new PipedInputStream(pipe, 1 << 20), err, err, variables, fd -> false);
      new Thread(() -> exit.complete(Main.run(terminal, "produce", topic))).start();
      pipe.write(lines(0, 1).getBytes(UTF_8));
      pipe.flush();
      await()
          .atMost(Duration.ofSeconds(60))
          .until(() -> cli().run("consume", topic).lines(), List.of("{\"n\":0}")::equals);
      pipe.write(lines(1, 20_000).getBytes(UTF_8));
      pipe.flush();
      broker.restart();
      pipe.write(lines(20_000, 40_000).getBytes(UTF_8));
    }

    assertThat(get(exit)).as(err.toString(UTF_8)).isZero();
    assertThat(cli().run("consume", topic).ok().out()).isEqualTo(lines(0, 40_000));
  }

  private static String lines(int from, int to) {
    return String.join("", IntStream.range(from, to).mapToObj(n -> "{\"n\":" + n + "}\n").toList());
  }

  private static Cli cli() {
    return new Cli(broker.bootstrap());
  }
}
