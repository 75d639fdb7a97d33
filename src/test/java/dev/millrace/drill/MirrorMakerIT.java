package dev.millrace.drill;

import static dev.millrace.testing.TestBroker.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Maps;
import dev.millrace.testing.BrokerProcess;
import dev.millrace.testing.Cli;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The guide to moving from Kafka and back, with a real Kafka and its MirrorMaker 2. */
@Tag("heavy")
class MirrorMakerIT {
  private static final Path PAGE = Path.of("docs/moving-from-kafka.md");
  private static final String JAVA = "java -cp 'target/kafka/*' ";
  private static final String SETTINGS = "mirror.properties";
  private static final String KAFKA = "127.0.0.1:19092";
  private static final String MILLRACE = "127.0.0.1:9092";
  private static final String TOPIC = "orders";
  private static final List<String> GROUPS = List.of("billing", "archive", "idle");
  private static final List<TopicPartition> PARTITIONS =
      IntStream.range(0, 3).mapToObj(index -> new TopicPartition(TOPIC, index)).toList();

  @AutoClose private DocsExample example;
  @AutoClose private KafkaProcess kafka;
  @AutoClose private BrokerProcess millrace;
  private int nextNumber;

  @Test
  void recordsSettingsAndGroupsMoveToMillraceAndBack(@TempDir Path folder) throws IOException {
    example = new DocsExample(PAGE, "mirror", folder);
    kafka = new KafkaProcess(folder.resolve("mirror/target/kafka"), folder.resolve("kafka"));
    millrace = new BrokerProcess(folder.resolve("data"), "-Xmx256m").start();
    example.edit(SETTINGS, KAFKA, kafka.bootstrap());
    example.edit(SETTINGS, MILLRACE, millrace.bootstrap());
    try (var admin = admin(kafka.bootstrap())) {
      var topic = new NewTopic(TOPIC, PARTITIONS.size(), (short) 1);
      get(admin.createTopics(List.of(topic.configs(Map.of("retention.ms", "-1")))).all());
    }

    move(kafka.bootstrap(), millrace.bootstrap());
    assertThat(cli(example.shown("millrace group describe"))).containsPattern("Total lag +0\n");

    cli(
        "millrace topic alter orders --set partitions.allow-rekeying=true --set retention.ms=86400000 --server "
            + MILLRACE);
    cli(example.shown("millrace topic delete"));
    cli(example.shown("millrace topic alter"));
    String swapped = example.shown("kafka->millrace.enabled");
    example.edit(
        SETTINGS, "kafka->millrace.enabled = true\nmillrace->kafka.enabled = false", swapped);

    move(millrace.bootstrap(), kafka.bootstrap());
    assertThat(example.run("bash", "-c", kafkasGroupCommand("--describe")).lines())
        .filteredOn(line -> line.matches("billing +orders +\\d +\\d+ +\\d+ +0 .*"))
        .hasSameSizeAs(PARTITIONS);

    checkKafkasToolForQuotas();
  }

  /**
   * The page's steps. The group billing reads everything, archive falls behind during the copy, and
   * idle stays at the start, where MirrorMaker leaves partitions without an offset.
   */
  private void move(String from, String to) throws IOException {
    write(from);
    try (var admin = admin(from)) {
      var start = Maps.toMap(PARTITIONS, each -> new OffsetAndMetadata(0));
      GROUPS.forEach(group -> get(admin.alterConsumerGroupOffsets(group, start).all()));
    }
    read(from, "archive");
    read(from, "billing");
    int printedBefore = example.output().length();
    example.start(JAVA + "org.apache.kafka.connect");
    awaitSameLastRecords();
    awaitNoLag(to, "archive");
    giveGroupsAStart(to);
    awaitNoLag(to, "archive");
    List<String> unread = write(from);
    read(from, "billing");

    awaitSameLastRecords();
    awaitNoLag(to, "billing");
    // Before the stop, which interrupts MirrorMaker's calls and so logs errors of its own.
    assertThat(
            example
                .output()
                .substring(printedBefore)
                .lines()
                .filter(line -> line.contains(" ERROR ")))
        .isEmpty();
    example.stop();

    List<String> all = read(from, "idle");
    assertThat(all).hasSize(nextNumber);
    assertThat(read(to, "idle")).isEqualTo(all);
    assertThat(read(to, "archive")).containsAll(unread).hasSizeLessThan(all.size());
    List<String> afterTheMove = write(to);
    assertThat(read(to, "billing")).containsExactlyInAnyOrderElementsOf(afterTheMove);
    try (var admin = admin(to)) {
      var topic = new ConfigResource(ConfigResource.Type.TOPIC, TOPIC);
      assertThat(get(admin.describeConfigs(List.of(topic)).all()).get(topic).get("retention.ms"))
          .returns("-1", setting -> setting.value());
    }
  }

  private void giveGroupsAStart(String servers) throws IOException {
    if (servers.equals(kafka.bootstrap())) {
      String all = String.join(" --group ", GROUPS);
      example.run("bash", "-c", kafkasGroupCommand("--reset-offsets").replace("billing", all));
    } else {
      for (String group : GROUPS) {
        cli(example.shown("millrace group seek").replace("billing", group));
      }
    }
  }

  private String kafkasGroupCommand(String option) throws IOException {
    String shown = example.shown(JAVA + "org.apache.kafka.tools").replace("\\\n", "");
    String command = shown.lines().filter(line -> line.contains(option)).findFirst().orElseThrow();
    return command.replace(KAFKA, kafka.bootstrap());
  }

  /** Here because only this test has Kafka's tools. */
  private void checkKafkasToolForQuotas() throws IOException {
    String tool =
        JAVA
            + "kafka.admin.ConfigCommand --entity-type users"
            + (" --bootstrap-server " + millrace.bootstrap());
    example.run(
        "bash", "-c", tool + " --alter --entity-name ann --add-config producer_byte_rate=1000");
    assertThat(example.run("bash", "-c", tool + " --describe"))
        .contains("user-principal 'ann' are producer_byte_rate=1000");
  }

  private void awaitSameLastRecords() throws IOException {
    List<String> commands = example.shown("millrace consume").lines().toList();
    eventually(
        () ->
            assertThat(cli(commands.get(0)).lines())
                .hasSameSizeAs(PARTITIONS)
                .containsExactlyInAnyOrderElementsOf(cli(commands.get(1)).lines().toList()));
  }

  private void awaitNoLag(String servers, String group) {
    try (var admin = admin(servers)) {
      var ends = get(admin.listOffsets(Maps.toMap(PARTITIONS, each -> OffsetSpec.latest())).all());
      Map<TopicPartition, Long> expected = Maps.transformValues(ends, end -> end.offset());
      eventually(() -> assertThat(offsets(admin, group)).isEqualTo(expected));
    }
  }

  private void eventually(ThrowingRunnable assertions) {
    await()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofMillis(500))
        .failFast(example::checkAlive)
        .untilAsserted(assertions);
  }

  private String cli(String line) {
    String command = line.replace(KAFKA, kafka.bootstrap()).replace(MILLRACE, millrace.bootstrap());
    return new Cli().run(command.substring("millrace ".length()).split(" ", -1)).ok().out();
  }

  /** An aborted transaction and then a committed one, so that offsets differ in the copy. */
  private List<String> write(String servers) {
    Map<String, Object> settings =
        Map.of("bootstrap.servers", servers, "transactional.id", "shop", "compression.type", "lz4");
    List<String> written = new ArrayList<>();
    try (var producer =
        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      producer.initTransactions();
      producer.beginTransaction();
      PARTITIONS.forEach(
          each ->
              get(producer.send(new ProducerRecord<>(TOPIC, each.partition(), "k", "aborted"))));
      producer.abortTransaction();
      producer.beginTransaction();
      for (int left = 300; left > 0; left--) {
        int number = nextNumber++;
        String value = number % 50 == 0 ? null : "order " + number;
        long timeMs = 1_600_000_000_000L + number;
        var record = new ProducerRecord<>(TOPIC, number % 3, timeMs, "k" + number, value);
        record.headers().add("trace", "a1".getBytes(UTF_8));
        var unused = producer.send(record); // The commit fails if a record did.
        written.add("%d %d k%d %s trace=a1".formatted(number % 3, timeMs, number, value));
      }
      producer.commitTransaction();
    }
    return written;
  }

  /** What the group has yet to read, by partition. It commits that. */
  private static List<String> read(String servers, String group) {
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            servers,
            "group.id",
            group,
            "enable.auto.commit",
            false,
            "fetch.max.wait.ms",
            20,
            "isolation.level",
            "read_committed");
    Map<Integer, List<String>> byPartition = new TreeMap<>();
    try (var admin = admin(servers);
        var consumer =
            new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(PARTITIONS);
      // Kafka writes a transaction's markers after it has answered the commit.
      await()
          .atMost(NodeProcesses.TIMEOUT)
          .until(
              () ->
                  get(admin.listTransactions().all()).stream()
                      .allMatch(each -> each.state().toString().startsWith("Complete")));
      Map<TopicPartition, Long> ends = consumer.endOffsets(PARTITIONS);
      await()
          .atMost(NodeProcesses.TIMEOUT)
          .pollInSameThread()
          .until(
              () -> {
                for (var record : consumer.poll(Duration.ofMillis(100))) {
                  byPartition
                      .computeIfAbsent(record.partition(), unused -> new ArrayList<>())
                      .add(describe(record));
                }
                return PARTITIONS.stream()
                    .allMatch(each -> consumer.position(each) == ends.get(each));
              });
      consumer.commitSync(Maps.transformValues(ends, OffsetAndMetadata::new));
    }
    return byPartition.values().stream().flatMap(List::stream).toList();
  }

  private static String describe(ConsumerRecord<String, String> record) {
    var header = record.headers().toArray()[0];
    return "%d %d %s %s %s=%s"
        .formatted(
            record.partition(),
            record.timestamp(),
            record.key(),
            record.value(),
            header.key(),
            new String(header.value(), UTF_8));
  }

  private static Map<TopicPartition, Long> offsets(Admin admin, String group) {
    var committed = get(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata());
    return Maps.transformValues(committed, OffsetAndMetadata::offset);
  }

  private static Admin admin(String servers) {
    return Admin.create(Map.of("bootstrap.servers", servers));
  }
}
