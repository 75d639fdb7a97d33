package dev.millrace.cli;

import static dev.millrace.testing.TestBroker.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.cli.common.Terminal;
import dev.millrace.testing.Cli;
import dev.millrace.testing.TestBroker;
import io.vertx.core.json.JsonObject;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.RoundRobinAssignor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProduceConsumeTest {
  @TempDir static Path folder;
  private static TestBroker broker;

  @BeforeAll
  static void start() {
    broker = new TestBroker(folder.resolve("data")).start();
  }

  @AfterAll
  static void stop() {
    broker.close();
  }

  @Test
  void aCopyIsExact() {
    List<String> records =
        """
        {"partition":0,"offset":0,"timestamp":-1,"key":"","text":""}
        {"partition":0,"offset":1,"timestamp":0,"keyBase64":"/w=="}
        {"partition":0,"offset":2,"timestamp":5,"text":"{\\n\\"a\\": 1}"}
        {"partition":0,"offset":3,"timestamp":4,"text":" 1\\t"}
        {"partition":0,"offset":4,"timestamp":6,"value":null}
        {"partition":2,"offset":0,"timestamp":7,"value":{"n": 1.000000000000000000010}}
        {"partition":4,"offset":0,"timestamp":8,"base64":"AP8=","headers":[{"name":"a"},{"name":"a","text":""},{"name":"","base64":"/g=="}]}
        """
            .lines()
            .toList();
    cli().input(String.join("\n", records)).run("produce", "first", "--format", "records").ok();
    String printed = consume("first", "--json").ok().out();
    assertThat(printed.lines()).containsExactlyInAnyOrderElementsOf(records);

    JsonObject result =
        cli().input(printed).run("produce", "copy", "--format=records", "--json").object();

    assertThat(result.encode())
        .isEqualTo("{\"topic\":\"copy\",\"records\":7,\"offsets\":{\"0\":5,\"2\":1,\"4\":1}}");
    assertThat(consume("copy", "--json").lines()).containsExactlyInAnyOrderElementsOf(records);
    assertThat(cli().input(printed).run("produce", broker.topic(4), "--format=records").failure())
        .contains("is for partition 4", "has 4 partitions");
  }

  @Test
  void anErrorSaysWhatWasStoredAndHowToResume() throws IOException {
    Path file = Files.writeString(folder.resolve("some.JSONL"), "1\n2\n\nthree\n4\n");
    assertThat(cli().run("produce", "mended", file.toString()).failure())
        .contains("some.JSONL line 4", "2 records were stored", "--skip 2");
    Files.writeString(file, "1\n2\n\n3\n4\n");
    cli().run("produce", "mended", file.toString(), "--skip", "2").ok();
    assertThat(consume("mended").lines()).containsExactly("1", "2", "3", "4");
  }

  @Test
  void nothingFollowsARecordThatTheBrokerRefuses() {
    String small = broker.topic(1, "max.message.bytes", "1000");
    assertThat(cli().input("a\n" + "b".repeat(2000) + "\nc\n").run("produce", small).failure())
        .contains("line 2", "max.message.bytes", "1 record was stored");
    assertThat(consume(small).lines()).containsExactly("a");

    String compacted = broker.topic(1, "cleanup.policy", "compact");
    String values = "{\"k\":1}\n{\"k\":null}\n{\"k\":3}\n";
    assertThat(cli().input(values).run("produce", compacted, "--key-field", "k").failure())
        .contains("line 2", "no key", "1 record was stored");
    assertThat(consume(compacted).lines()).containsExactly("{\"k\":1}");
  }

  @Test
  void neitherReadingNorAnUnreadableFileCreatesATopic() {
    assertThat(consume("typo").failure()).contains("no topic typo");
    assertThat(cli().input("a,a\n1,2").run("produce", "typo", "--format=csv").failure())
        .contains("No records were stored");
    assertThat(get(broker.admin().listTopics().names())).doesNotContain("typo");
  }

  @Test
  void readingStartsAndStopsWhereItIsTold() {
    String topic = broker.topic(1);
    String records =
        """
        {"timestamp":1000,"value":{"n":1}}
        {"timestamp":2000,"text":"\\u001b[2J"}
        {"value":{"n":3}}
        """;
    cli().input(records).run("produce", topic, "--format=records").ok();

    assertThat(consume(topic, "--from", "1970-01-01T00:00:02Z").lines()).hasSize(2);
    assertThat(consume(topic, "--from", "15m").lines()).containsExactly("{\"n\":3}");
    assertThat(consume(topic, "--from", "latest").lines()).isEmpty();
    assertThat(cli().atScreen().run("consume", topic, "--last=2", "--count=1").lines())
        .containsExactly("\\u001b[2J");
    Cli.Result filtered = consume(topic, "--filter", "value.n > 1");
    assertThat(filtered.lines()).containsExactly("{\"n\":3}");
    assertThat(filtered.err()).contains("could not be evaluated on 1 record");
    assertThat(consume(topic, "--filter", "value.n >").wrongCall()).contains("--filter");
  }

  @Test
  void onlyCommittedRecordsCountWhateverTheLogEndsIn() {
    String topic = broker.topic(1);
    var producer = broker.producer(Map.of("transactional.id", topic));
    producer.initTransactions();
    for (String value : List.of("a", "b", "aborted", "c", "aborted")) {
      producer.beginTransaction();
      get(producer.send(new ProducerRecord<>(topic, value)));
      if (value.equals("aborted")) {
        producer.abortTransaction();
      } else {
        producer.commitTransaction();
      }
    }
    producer.beginTransaction();
    get(producer.send(new ProducerRecord<>(topic, "open")));

    assertThat(consume(topic).lines()).containsExactly("a", "b", "c");
    assertThat(consume(topic, "--last", "2").lines()).containsExactly("b", "c");
  }

  @Test
  void readingEndsInTheGapThatCompactionLeaves() {
    String topic =
        broker.topic(
            1,
            "cleanup.policy",
            "compact",
            "max.compaction.lag.ms",
            "1",
            "delete.retention.ms",
            "0");
    String records = "{\"key\":\"a\",\"value\":1}\n{\"key\":\"b\",\"value\":2}\n{\"key\":\"b\"}";
    cli().input(records).run("produce", topic, "--format=records").ok();

    await().atMost(Duration.ofSeconds(60)).until(() -> consume(topic).lines().equals(List.of("1")));
    assertThat(consume(topic, "--last=1").lines()).containsExactly("1");
  }

  @Test
  void aGroupCommitsExactlyWhatWasPrinted() {
    String topic = broker.topic(1);
    var partition = new TopicPartition(topic, 0);
    cli().input(numbers(9)).run("produce", topic).ok();
    assertThat(consume(topic, "--group=g", "--last=8", "--count=1").lines()).containsExactly("1");

    var threeLines =
        new OutputStream() {
          private int bytes;

          @Override
          public void write(int next) throws IOException {
            if (++bytes > 6) {
              throw new IOException("Broken pipe");
            }
          }
        };
    var err = new ByteArrayOutputStream();
    assertThat(run(threeLines, err, "consume", topic, "--group=g")).isZero();
    assertThat(err.size()).isZero();
    var committed = broker.admin().listConsumerGroupOffsets("g").partitionsToOffsetAndMetadata();
    assertThat(get(committed).get(partition).offset()).isEqualTo(5);

    get(broker.admin().deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(7))).all());
    Cli.Result rest = consume(topic, "--group=g", "--from=latest");
    assertThat(rest.lines()).containsExactly("7", "8");
    assertThat(rest.err()).contains("Offsets 5 to 6 of partition 0 were deleted");
  }

  @Test
  @Tag("heavy")
  void aClassicGroupIsJoinedWithItsOwnAssignorAndRejoinedAfterEviction() throws Exception {
    String topic = broker.topic(1);
    cli().input("a\nb").run("produce", topic).ok();
    var printing = new CompletableFuture<Void>();
    var mayPrint = new CompletableFuture<Void>();
    var out =
        new ByteArrayOutputStream() {
          @Override
          public synchronized void write(byte[] bytes, int from, int length) {
            printing.complete(null);
            mayPrint.join();
            super.write(bytes, from, length);
          }
        };
    var err = new ByteArrayOutputStream();
    var exit = new CompletableFuture<Integer>();
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            broker.bootstrap(),
            "group.id",
            topic,
            "heartbeat.interval.ms",
            100,
            "partition.assignment.strategy",
            RoundRobinAssignor.class.getName());
    try (var other =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      other.subscribe(List.of(broker.topic(1)));
      pollUntil(other, () -> !other.assignment().isEmpty());
      new Thread(() -> exit.complete(run(out, err, "consume", topic, "-f", "--group", topic)))
          .start();
      pollUntil(other, () -> printing.isDone() || exit.isDone());
      assertThat(exit).as(err.toString(UTF_8)).isNotDone();
    }

    get(
        broker
            .admin()
            .removeMembersFromConsumerGroup(topic, new RemoveMembersFromConsumerGroupOptions())
            .all());
    // Until a commit is due.
    mayPrint.completeOnTimeout(null, 1100, TimeUnit.MILLISECONDS);
    await()
        .atMost(Duration.ofSeconds(60))
        .until(() -> exit.isDone() || out.toString(UTF_8).equals("a\nb\na\nb\n"));

    assertThat(exit).as(err.toString(UTF_8)).isNotDone();
    assertThat(err.toString(UTF_8)).contains("was put out of " + topic);
    get(broker.admin().deleteTopics(List.of(topic)).all());
    assertThat(get(exit)).isEqualTo(1);
  }

  private static void pollUntil(KafkaConsumer<?, ?> consumer, BooleanSupplier done) {
    await()
        .atMost(Duration.ofSeconds(60))
        .pollInSameThread()
        .until(() -> consumer.poll(Duration.ofMillis(50)).isEmpty() && done.getAsBoolean());
  }

  @Test
  void followPicksUpNewPartitionsAndEndsWhenTheTopicIsDeleted() {
    String topic = broker.topic(1);
    cli().input("old").run("produce", topic).ok();
    var out = new ByteArrayOutputStream();
    var err = new ByteArrayOutputStream();
    var exit = new CompletableFuture<Integer>();
    new Thread(() -> exit.complete(run(out, err, "consume", topic, "--follow"))).start();
    await().until(() -> out.toString(UTF_8).equals("old\n"));

    get(broker.admin().createPartitions(Map.of(topic, NewPartitions.increaseTo(2))).all());
    cli()
        .input("{\"partition\":1,\"text\":\"new\"}")
        .run("produce", topic, "--format=records")
        .ok();
    await().until(() -> out.toString(UTF_8).equals("old\nnew\n"));

    get(broker.admin().deleteTopics(List.of(topic)).all());
    assertThat(get(exit)).isEqualTo(1);
    assertThat(err.toString(UTF_8)).contains("was deleted");
  }

  @Test
  void theBenchmarkCountsEveryRecordAndRemovesItsTopic() {
    JsonObject report =
        cli().run("bench --rate 1000 --duration 200ms --warm-up 50ms --json".split(" ")).object();

    for (String part : List.of("produce", "endToEnd")) {
      JsonObject figures = report.getJsonObject(part);
      assertThat(figures.getLong("records")).isEqualTo(200);
      assertThat(figures.getLong("recordsPerSecond")).isBetween(1L, 1000L);
      JsonObject latency = figures.getJsonObject("latencyMs");
      assertThat(latency.getDouble("p50"))
          .isPositive()
          .isLessThanOrEqualTo(latency.getDouble("max"));
    }
    assertThat(get(broker.admin().listTopics().names())).noneMatch(name -> name.contains("bench"));
  }

  private static String numbers(int count) {
    return IntStream.range(0, count).mapToObj(Integer::toString).collect(joining("\n"));
  }

  private static int run(OutputStream out, OutputStream err, String... args) {
    var variables = Map.of("MILLRACE_SERVER", broker.bootstrap());
    return Main.run(
        new Terminal(InputStream.nullInputStream(), out, err, variables, fd -> false), args);
  }

  private static Cli.Result consume(String... args) {
    return cli().run(Stream.concat(Stream.of("consume"), Stream.of(args)).toArray(String[]::new));
  }

  private static Cli cli() {
    return new Cli(broker.bootstrap());
  }
}
