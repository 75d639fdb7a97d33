package dev.millrace.record;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.testing.Batches;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.zip.CRC32;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Seeded comparisons with the record classes of Kafka's client. */
class RecordPropertiesTest {
  private static final BatchRules ANY = rules(null);

  private final Random random = new Random(20);

  @ParameterizedTest
  @EnumSource(CompressionCodec.class)
  void weReadWhatKafkaWritesAndKafkaReadsWhatWeWrite(CompressionCodec codec) {
    for (int round = 0; round < 100; round++) {
      SimpleRecord[] records = randomRecords(true);
      var builder = new BatchBuilder();
      ByteBuf theirs = Unpooled.wrappedBuffer(Batches.in(name(codec), records));
      for (var cursor = new RecordCursor(Batch.of(BatchValidator.validate(theirs, ANY, 0)));
          cursor.next(); ) {
        builder.add(cursor.message());
      }
      CompressionCodec other = CompressionCodec.withId(round % CompressionCodec.values().length);

      assertThat(asKafkaReads(builder.build(codec))).containsExactly(records);
      assertThat(asKafkaReads(BatchValidator.validate(theirs, rules(other), 0)))
          .containsExactly(records);
    }
  }

  @ParameterizedTest
  @EnumSource(CompressionCodec.class)
  void aMutatedBatchIsRefusedOrReadableByKafka(CompressionCodec codec) {
    int accepted = 0;
    for (int round = 0; round < 2000; round++) {
      byte[] mutant =
          Batches.changed(Batches.in(name(codec), randomRecords(true)), batch -> mutate(batch, 0));
      ByteBuf stored =
          orNullIfRefused(() -> BatchValidator.validate(Unpooled.wrappedBuffer(mutant), ANY, 0));
      if (stored != null) {
        accepted++;
        var read = Batches.read(Batches.wrap(ByteBufUtil.getBytes(stored)));
        assertThat(read.stream().map(record -> record.offset()))
            .isEqualTo(LongStream.range(0, Batch.of(stored).nextOffset()).boxed().toList());
        assertThat(Batch.of(stored).maxTimestamp())
            .isEqualTo(read.stream().mapToLong(record -> record.timestamp()).reduce(-1, Math::max));
      }
    }
    assertThat(accepted).isBetween(20, 1900);
  }

  @ParameterizedTest
  @ValueSource(strings = {"none", "gzip", "snappy", "lz4"})
  void classicMessagesSurviveBothConversions(String codec) {
    for (int round = 0; round < 100; round++) {
      SimpleRecord[] records = randomRecords(false);
      ByteBuf batch =
          LegacyRecords.toBatch(Unpooled.wrappedBuffer(Batches.inLayout(1, codec, records)));

      assertThat(asKafkaReads(batch)).containsExactly(records);
      assertThat(asKafkaReads(LegacyRecords.fromBatches(batch, 0, 1 << 20, true)))
          .containsExactly(records);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"none", "gzip", "snappy", "lz4"})
  void aMutatedClassicMessageIsRefusedOrReadableByKafka(String codec) {
    int accepted = 0;
    for (int round = 0; round < 1000; round++) {
      byte[] mutant = Batches.inLayout(1, codec, randomRecords(false)[0]);
      mutate(ByteBuffer.wrap(mutant), 16);
      var checksum = new CRC32();
      checksum.update(mutant, 16, mutant.length - 16);
      ByteBuffer.wrap(mutant).putInt(12, (int) checksum.getValue());
      ByteBuf batch = orNullIfRefused(() -> LegacyRecords.toBatch(Unpooled.wrappedBuffer(mutant)));
      if (batch != null) {
        accepted++;
        assertThat(asKafkaReads(batch)).hasSize(Batch.of(batch).recordCount());
      }
    }
    assertThat(accepted).isBetween(10, 950);
  }

  @ParameterizedTest
  @EnumSource(value = CompressionCodec.class, names = "NONE", mode = EnumSource.Mode.EXCLUDE)
  void aBombIsRefusedAtTheCap(CompressionCodec codec) {
    byte[] bomb =
        Batches.in(
            name(codec), new SimpleRecord(new byte[CompressionCodec.MAX_DECOMPRESSED_BYTES]));
    BatchRules anySize = ANY.withMaxBatchBytes(Integer.MAX_VALUE);

    assertThatThrownBy(() -> BatchValidator.validate(Unpooled.wrappedBuffer(bomb), anySize, 0))
        .isInstanceOfSatisfying(
            BrokerException.class,
            error -> assertThat(error.code()).isEqualTo(ErrorCode.MESSAGE_TOO_LARGE))
        .hasMessageContaining("decompresses");
  }

  @Test
  void aLongRunOfEmptyGzipMembersIsCorruptDataAndNoStackOverflow() {
    String emptyMember = "1f8b08000000000000ff03000000000000000000";
    var members = Unpooled.wrappedBuffer(HexFormat.of().parseHex(emptyMember.repeat(50_000)));

    assertThatThrownBy(() -> CompressionCodec.GZIP.decompress(members, Batch.MAGIC, 1000))
        .hasMessageContaining("not valid gzip");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ffffffff0700", "82534e4150505900000000010000000100000006ffffffff0700"})
  void aSnappyBlocksClaimIsNotAllocated(String hex) {
    ByteBuf claim = Unpooled.wrappedBuffer(HexFormat.of().parseHex(hex));

    assertThatThrownBy(() -> CompressionCodec.SNAPPY.decompress(claim, Batch.MAGIC, 1 << 20))
        .hasMessageContaining("decompresses");
  }

  @Test
  void keysGoWhereTheJavaClientPutsThem() {
    for (int partitions = 1; partitions < 500; partitions++) {
      byte[] key = bytes();
      assertThat(KeyPartitioner.partitionOf(key, partitions))
          .isEqualTo(BuiltInPartitioner.partitionForKey(key, partitions));
    }
  }

  private void mutate(ByteBuffer bytes, int from) {
    int[] telling = {0, 1, 0x7f, 0x80, 0xff, random.nextInt(256)};
    for (int left = 1 + random.nextInt(2); left > 0; left--) {
      bytes.put(
          random.nextInt(from, bytes.limit()), (byte) telling[random.nextInt(telling.length)]);
    }
  }

  private SimpleRecord[] randomRecords(boolean withHeaders) {
    var records = new SimpleRecord[1 + random.nextInt(5)];
    for (int i = 0; i < records.length; i++) {
      var headers = new RecordHeader[withHeaders ? random.nextInt(3) : 0];
      Arrays.setAll(headers, n -> new RecordHeader("é".repeat(random.nextInt(3)), bytesOrNull()));
      records[i] =
          new SimpleRecord(random.nextLong(1L << 42), bytesOrNull(), bytesOrNull(), headers);
    }
    return records;
  }

  private byte[] bytesOrNull() {
    return random.nextInt(5) == 0 ? null : bytes();
  }

  private byte[] bytes() {
    byte[] bytes = new byte[random.nextInt(1 << random.nextInt(9))];
    random.nextBytes(bytes);
    return bytes;
  }

  private static ByteBuf orNullIfRefused(Supplier<ByteBuf> attempt) {
    try {
      return attempt.get();
    } catch (BrokerException error) {
      return null;
    }
  }

  private static List<SimpleRecord> asKafkaReads(ByteBuf bytes) {
    return Batches.read(Batches.wrap(ByteBufUtil.getBytes(bytes))).stream()
        .map(SimpleRecord::new)
        .toList();
  }

  private static BatchRules rules(CompressionCodec codec) {
    return new BatchRules(
        1 << 20, Integer.MAX_VALUE, codec, false, Long.MAX_VALUE, Long.MAX_VALUE, false);
  }

  private static String name(CompressionCodec codec) {
    return codec.name().toLowerCase(Locale.ROOT);
  }
}
