package dev.millrace.kafka.records;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Batches;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.RawClient.Named;
import dev.millrace.testing.TestBroker;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Produce v0 to v2 and Fetch v2 and v3, written by hand, with messages made by Kafka's classes. */
class LegacyFormatTest {
  @AutoClose static TestBroker broker;
  private static RawClient client;

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker = new TestBroker(folder).start();
    client = broker.raw();
  }

  @ParameterizedTest
  @CsvSource({
    "0,0,none",
    "1,0,gzip",
    "1,0,snappy",
    "1,0,lz4",
    "2,1,none",
    "2,1,gzip",
    "2,1,snappy",
    "2,1,lz4"
  })
  void classicMessagesReachNewConsumers(int version, int magic, String codec) {
    Named topic = client.topic(1);
    var keyed = new SimpleRecord(1000, new byte[] {7}, "a".getBytes(UTF_8));
    var tombstone = new SimpleRecord(2000, new byte[0], null);

    assertThat(produce(version, topic, Batches.inLayout(magic, codec, keyed, tombstone)))
        .isEqualTo(Errors.NONE);

    var stored = (MemoryRecords) client.fetch(topic, 0, 0).records();
    assertThat(stored.firstBatch().magic()).isEqualTo((byte) 2);
    assertThat(stored.firstBatch().compressionType()).hasToString(codec);
    assertThat(Batches.read(stored).stream().map(SimpleRecord::new))
        .containsExactly(
            new SimpleRecord(magic == 0 ? -1 : 1000, keyed.key(), keyed.value()),
            new SimpleRecord(magic == 0 ? -1 : 2000, tombstone.key(), null));
  }

  @ParameterizedTest
  @CsvSource({"2,none", "2,gzip", "3,snappy", "3,lz4", "3,zstd"})
  void batchesReachClassicConsumersFromTheOffsetAsked(int version, String codec) {
    Named topic = client.topic(1);
    client.store(topic, 0, Batches.at(codec, 1000, 2000));
    client.store(topic, 0, Batches.at(codec, 3000));

    MemoryRecords messages = fetch(version, topic, 1, 1 << 20);

    assertThat(messages.batches()).allMatch(batch -> batch.magic() == 1);
    assertThat(Batches.read(messages)).extracting(Record::offset).containsExactly(1L, 2L);
    assertThat(Batches.read(messages)).extracting(Record::timestamp).containsExactly(2000L, 3000L);
    assertThat(Batches.values(messages)).containsExactly("v", "v");
  }

  @Test
  void theLimitCountsMessagesButLetsOneThrough() {
    Named topic = client.topic(1);
    client.store(topic, 0, Batches.of("a", "b", "c"));

    assertThat(Batches.values(fetch(3, topic, 0, 70))).containsExactly("a", "b");
    assertThat(Batches.values(fetch(3, topic, 0, 1))).containsExactly("a");
  }

  @Test
  void aWrongMagicOrChecksumIsRefusedAndStoresNothing() {
    Named topic = client.topic(1);
    byte[] good = Batches.inLayout(1, "none", Batches.records("good"));
    byte[] zipped = Batches.inLayout(1, "gzip", Batches.records("good"));
    for (byte[] bad :
        List.of(
            Batches.damaged(good, -1, 'X'),
            Batches.damaged(zipped, -9, 'X'),
            Batches.damaged(good, 16, 3),
            Batches.of("a batch"),
            Arrays.copyOf(good, good.length - 1))) {
      assertThat(produce(2, topic, Batches.joined(good, bad))).isEqualTo(Errors.CORRUPT_MESSAGE);
    }
    assertThat(client.values(topic, 0)).isEmpty();
  }

  private static Errors produce(int version, Named topic, byte[] messages) {
    ByteBuffer request = header(0, version).putShort((short) 1).putInt(10_000);
    ByteBuffer response = call(partition(request, topic).putInt(messages.length).put(messages));
    Errors error = Errors.forCode(skipToError(response, topic).getShort());
    assertThat(response.remaining()).isEqualTo(new int[] {8, 12, 20}[version]);
    return error;
  }

  private static MemoryRecords fetch(int version, Named topic, long offset, int maxBytes) {
    ByteBuffer request = header(1, version).putInt(-1).putInt(0).putInt(0);
    if (version >= 3) {
      request.putInt(Integer.MAX_VALUE);
    }
    ByteBuffer response = call(partition(request, topic).putLong(offset).putInt(maxBytes));
    assertThat(response.getInt()).as("throttle time").isZero();
    assertThat(skipToError(response, topic).getShort()).isZero();
    assertThat(response.getLong()).as("high watermark").isEqualTo(3);
    assertThat(response.getInt()).isEqualTo(response.remaining());
    return MemoryRecords.readableRecords(response.slice());
  }

  private static ByteBuffer header(int key, int version) {
    return ByteBuffer.allocate(4096)
        .putInt(0)
        .putShort((short) key)
        .putShort((short) version)
        .putInt(0)
        .putShort((short) -1);
  }

  private static ByteBuffer partition(ByteBuffer request, Named topic) {
    byte[] name = topic.name().getBytes(UTF_8);
    return request.putInt(1).putShort((short) name.length).put(name).putInt(1).putInt(0);
  }

  private static ByteBuffer skipToError(ByteBuffer response, Named topic) {
    return response.position(response.position() + 14 + topic.name().length());
  }

  private static ByteBuffer call(ByteBuffer request) {
    client.wire().sendBytes(Utils.toArray(request.putInt(0, request.position() - 4).flip()));
    return client.wire().receiveFrame().position(4);
  }
}
