package dev.millrace.fuzz;

import static dev.millrace.fuzz.Oracles.allocatingAtMost;
import static dev.millrace.fuzz.Oracles.unlessRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.millrace.fuzz.Records.Seen;
import dev.millrace.model.ErrorCode;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchRules;
import dev.millrace.record.BatchValidator;
import dev.millrace.record.CompressionCodec;
import dev.millrace.record.LegacyRecords;
import dev.millrace.testing.Batches;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.zip.CRC32;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** Messages of magic 0 and 1: the batch made of them holds what Kafka's client finds in them. */
public final class LegacyRecordsTarget implements Target {
  private static final Set<ErrorCode> REFUSALS =
      Set.of(
          ErrorCode.CORRUPT_MESSAGE,
          ErrorCode.INVALID_RECORD,
          ErrorCode.MESSAGE_TOO_LARGE,
          ErrorCode.UNSUPPORTED_COMPRESSION_TYPE);

  private static final BatchRules ANY =
      new BatchRules(
          Integer.MAX_VALUE, Integer.MAX_VALUE, null, true, Long.MAX_VALUE, Long.MAX_VALUE, false);

  private static final int CHECKED_FROM = 16;

  @Override
  public List<byte[]> seeds() {
    SimpleRecord[] records =
        Records.SAMPLES.stream()
            .map(sample -> new SimpleRecord(sample.timestamp(), sample.key(), sample.value()))
            .toArray(SimpleRecord[]::new);
    List<byte[]> seeds = new ArrayList<>();
    for (int magic = 0; magic < 2; magic++) {
      for (String codec : List.of("none", "gzip", "snappy", "lz4")) {
        seeds.add(Choices.seed(Batches.inLayout(magic, codec, records), 1, 0, magic, 1, 9));
      }
      for (int codec = 1; codec < 4; codec++) {
        seeds.add(Choices.seed(Batches.inLayout(magic, "none", records), 1, codec, magic, 0, 0));
      }
    }
    return seeds;
  }

  @Override
  public void run(Choices input) throws IOException {
    boolean repairs = input.flag();
    CompressionCodec wrapping = input.oneOf(CompressionCodec.values());
    int magic = input.next() % 2;
    int fromOffset = input.next() % 4;
    int maxBytes = 16 * input.next();
    byte[] plain = repairs ? withChecksums(input.rest()) : input.rest();
    ByteBuf messages =
        Unpooled.wrappedBuffer(
            wrapping == CompressionCodec.NONE ? plain : wrapped(plain, wrapping, magic));
    ByteBuf batch =
        allocatingAtMost(
            2 * Records.decompressionBudget(),
            () -> unlessRefused(REFUSALS, () -> LegacyRecords.toBatch(messages)));
    if (batch == null) {
      return;
    }
    List<Seen> records = Records.kafkas(BatchValidator.validate(batch, ANY, Records.NOW_MS));
    try {
      assertEquals(contents(Records.kafkas(messages)), contents(records));
    } catch (InvalidRecordException stricter) {
      // About a wrapper's offset, magic or emptiness, of which the batch keeps nothing.
      assertTrue(
          stricter.getMessage().matches(".*(wrapper|no inner records).*"), stricter::toString);
    }

    ByteBuf again = LegacyRecords.fromBatches(batch, 0, Integer.MAX_VALUE, false);
    assertEquals(records, Records.kafkas(again));
    assertEquals(records, Records.ours(LegacyRecords.toBatch(again)));
    again.release();

    ByteBuf part = LegacyRecords.fromBatches(batch, fromOffset, maxBytes, true);
    List<Seen> fetched = Records.kafkas(part);
    assertEquals(records.stream().skip(fromOffset).limit(fetched.size()).toList(), fetched);
    assertEquals(fromOffset >= records.size(), fetched.isEmpty());
    assertTrue(part.readableBytes() <= maxBytes || fetched.size() == 1);
    part.release();
  }

  /** Offsets are the broker's to give, and Kafka's client lets a wrapper's time stand for all. */
  private static List<?> contents(List<Seen> records) {
    return records.stream().map(record -> Arrays.asList(record.key(), record.value())).toList();
  }

  private static byte[] wrapped(byte[] plain, CompressionCodec codec, int magic)
      throws IOException {
    byte[] packed = Records.compressed(plain, codec, magic);
    var message = ByteBuffer.allocate(26 + Long.BYTES * magic + packed.length);
    message.putLong(0).putInt(message.capacity() - Batch.PREFIX_BYTES).putInt(0);
    message
        .put((byte) magic)
        .put((byte) Records.CODECS.indexOf(codec))
        .put(new byte[Long.BYTES * magic]);
    return withChecksums(message.putInt(-1).putInt(packed.length).put(packed).array());
  }

  /** Gives each message whose length fits the checksum that it needs. */
  private static byte[] withChecksums(byte[] messages) {
    ByteBuffer all = ByteBuffer.wrap(messages);
    for (int at = 0; messages.length - at >= CHECKED_FROM; ) {
      int size = Batch.PREFIX_BYTES + all.getInt(at + Long.BYTES);
      if (size < CHECKED_FROM || size > messages.length - at) {
        break;
      }
      var checksum = new CRC32();
      checksum.update(messages, at + CHECKED_FROM, size - CHECKED_FROM);
      all.putInt(at + Batch.PREFIX_BYTES, (int) checksum.getValue());
      at += size;
    }
    return messages;
  }
}
