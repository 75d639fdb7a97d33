package dev.millrace.kafka;

import static dev.millrace.testing.RawClient.fetchAt;
import static dev.millrace.testing.RawClient.fetching;
import static dev.millrace.testing.RawClient.until;
import static dev.millrace.testing.TestBroker.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.RawClient;
import dev.millrace.testing.RawClient.Named;
import dev.millrace.testing.TestBroker;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The stock Java client against a real broker. */
class JavaClientTest {
  @AutoClose static TestBroker broker;

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker = new TestBroker(folder).start();
  }

  @AfterEach
  void closeClients() {
    broker.closeClients();
  }

  @ParameterizedTest
  @CsvSource({
    "none,0,false",
    "none,all,true",
    "gzip,1,false",
    "snappy,all,true",
    "lz4,all,false",
    "zstd,all,true"
  })
  void recordsComeBackInOrderInTheProducersCodec(String codec, String acks, boolean idempotent) {
    String topic = broker.topic(1);
    var producer =
        broker.producer(
            Map.of("compression.type", codec, "acks", acks, "enable.idempotence", idempotent));
    List<String> values = IntStream.range(0, 2000).mapToObj(n -> "value " + n).toList();
    values.stream()
        .map(value -> producer.send(new ProducerRecord<>(topic, value)))
        .toList()
        .forEach(TestBroker::get);

    assertThat(read(topic, 0, values.size())).extracting(ConsumerRecord::value).isEqualTo(values);
    assertThat(storedCodec(topic)).isEqualTo(codec);
  }

  @ParameterizedTest
  @CsvSource({
    "none,gzip,gzip",
    "gzip,snappy,snappy",
    "snappy,lz4,lz4",
    "lz4,zstd,zstd",
    "zstd,uncompressed,none"
  })
  void aTopicsCompressionTypeWins(String sent, String setting, String stored) {
    String topic = broker.topic(1, "compression.type", setting);
    get(broker.producer(Map.of("compression.type", sent)).send(new ProducerRecord<>(topic, "v")));

    assertThat(read(topic, 0, 1).get(0).value()).isEqualTo("v");
    assertThat(storedCodec(topic)).isEqualTo(stored);
  }

  @Test
  void keysHeadersAndTombstonesSurvive() {
    String topic = broker.topic(1);
    var sent = new ProducerRecord<String, String>(topic, 0, 1234L, "ключ", null);
    sent.headers().add("a", new byte[] {1}).add("a", null).add(new RecordHeader("", new byte[0]));
    get(broker.producer(Map.of()).send(sent));

    var read = read(topic, 0, 1).get(0);
    assertThat(read.key()).isEqualTo("ключ");
    assertThat(read.value()).isNull();
    assertThat(read.timestamp()).isEqualTo(1234);
    assertThat(read.headers().toArray()).isEqualTo(sent.headers().toArray());
  }

  @Test
  void aTimeFindsTheFirstRecordAtOrAfterIt() {
    var partition = new TopicPartition(broker.topic(1), 0);
    var producer = broker.producer(Map.of("compression.type", "zstd"));
    for (long time : new long[] {1000, 4000, 2000, 3000}) {
      var unused = producer.send(new ProducerRecord<>(partition.topic(), 0, time, "k", "v"));
    }
    producer.flush();

    assertThat(offset(partition, OffsetSpec.forTimestamp(1000))).isZero();
    assertThat(offset(partition, OffsetSpec.forTimestamp(2500))).isEqualTo(1);
    assertThat(offset(partition, OffsetSpec.forTimestamp(4001))).isEqualTo(-1);
    assertThat(offset(partition, OffsetSpec.maxTimestamp())).isEqualTo(1);
  }

  @Test
  void logAppendTimeReplacesTheProducersTime() {
    String topic = broker.topic(1, "message.timestamp.type", "LogAppendTime");
    long beforeMs = System.currentTimeMillis();
    var stored = get(broker.producer(Map.of()).send(new ProducerRecord<>(topic, 0, 5L, "k", "v")));

    var read = read(topic, 0, 1).get(0);
    assertThat(read.timestampType()).isEqualTo(TimestampType.LOG_APPEND_TIME);
    assertThat(read.timestamp()).isEqualTo(stored.timestamp()).isGreaterThanOrEqualTo(beforeMs);
  }

  @Test
  void retentionEndsOldAndSurplusRecords() {
    var aged = new TopicPartition(broker.topic(1, "retention.ms", "300"), 0);
    var sized =
        new TopicPartition(
            broker.topic(1, "segment.bytes", "1048576", "retention.bytes", "1000000"), 0);
    var producer = broker.producer(Map.of());
    get(producer.send(new ProducerRecord<>(aged.topic(), "old")));
    for (int i = 0; i < 5; i++) {
      get(producer.send(new ProducerRecord<>(sized.topic(), "x".repeat(600_000))));
    }

    until(() -> offset(aged, OffsetSpec.earliest()) == 1);
    until(() -> offset(sized, OffsetSpec.earliest()) == 3);
    assertThat(get(producer.send(new ProducerRecord<>(aged.topic(), "new"))).offset()).isEqualTo(1);
    assertThat(read(sized.topic(), 0, 2))
        .extracting(ConsumerRecord::offset)
        .containsExactly(3L, 4L);
  }

  @Test
  void aSettingTakesEffectOrIsRefusedByName() {
    String topic = broker.topic(1);
    set(topic, "max.message.bytes", "100");

    assertThatThrownBy(
            () -> get(broker.producer(Map.of()).send(new ProducerRecord<>(topic, "x".repeat(100)))))
        .isInstanceOf(RecordTooLargeException.class);
    assertThatThrownBy(() -> set(topic, "retention.mss", "1"))
        .isInstanceOf(InvalidConfigurationException.class)
        .hasMessageContaining("retention.mss");
    assertThatThrownBy(() -> broker.topic(1, "remote.storage.enable", "true"))
        .isInstanceOf(InvalidConfigurationException.class)
        .hasMessageContaining("remote.storage.enable");
  }

  @Test
  void changesToTopicsAndRunningProducersOutliveARestart() {
    Admin admin = broker.admin();
    String topic = broker.topic(1);
    String deleted = broker.topic(1);
    get(admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(2))).all());
    set(topic, "retention.ms", "999999999");
    var producer = broker.producer(Map.of());
    get(producer.send(new ProducerRecord<>(topic, 1, "k", "a")));
    get(producer.send(new ProducerRecord<>(topic, 1, "k", "b")));
    // Closed at once, or it would have the topic created again.
    try (var other = broker.producer(Map.of())) {
      get(other.send(new ProducerRecord<>(deleted, "gone")));
    }
    get(
        admin
            .deleteRecords(Map.of(new TopicPartition(topic, 1), RecordsToDelete.beforeOffset(1)))
            .all());
    get(admin.deleteTopics(List.of(deleted)).all());

    broker.restart();

    get(producer.send(new ProducerRecord<>(topic, 1, "k", "c")));
    assertThat(read(topic, 1, 2)).extracting(ConsumerRecord::value).containsExactly("b", "c");
    assertThat(get(admin.listTopics().names())).contains(topic).doesNotContain(deleted);
    var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    assertThat(
            get(admin.describeConfigs(List.of(resource)).all())
                .get(resource)
                .get("retention.ms")
                .value())
        .isEqualTo("999999999");
  }

  @Test
  void aProducerGoesOnWhenItsTopicIsCreatedAnew() {
    String topic = broker.topic(1);
    var producer = broker.producer(Map.of());
    get(producer.send(new ProducerRecord<>(topic, "before")));
    get(broker.admin().deleteTopics(List.of(topic)).all());
    broker.raw().create(topic, 1);

    assertThat(get(producer.send(new ProducerRecord<>(topic, "after"))).offset()).isZero();
    assertThat(read(topic, 0, 1).get(0).value()).isEqualTo("after");
  }

  private static void set(String topic, String key, String value) {
    var change = new AlterConfigOp(new ConfigEntry(key, value), AlterConfigOp.OpType.SET);
    var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    get(broker.admin().incrementalAlterConfigs(Map.of(resource, List.of(change))).all());
  }

  private static long offset(TopicPartition partition, OffsetSpec spec) {
    return get(broker.admin().listOffsets(Map.of(partition, spec)).partitionResult(partition))
        .offset();
  }

  private static String storedCodec(String topic) {
    var request = fetching(new Named(topic, Uuid.ZERO_UUID), fetchAt(0, 0));
    var fetched = RawClient.only(broker.wire().call(FetchResponseData.class, request, 12));
    return ((MemoryRecords) fetched.records()).firstBatch().compressionType().toString();
  }

  private static List<ConsumerRecord<String, String>> read(String topic, int partition, int count) {
    var consumer = broker.consumer(Map.of());
    consumer.assign(List.of(new TopicPartition(topic, partition)));
    List<ConsumerRecord<String, String>> records = new ArrayList<>();
    until(
        () -> {
          consumer.poll(Duration.ofMillis(50)).forEach(records::add);
          return records.size() >= count;
        });
    return records;
  }
}
