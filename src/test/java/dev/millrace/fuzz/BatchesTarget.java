package dev.millrace.fuzz;

import static dev.millrace.fuzz.Oracles.allocatingAtMost;
import static dev.millrace.fuzz.Oracles.unlessRefused;
import static dev.millrace.fuzz.Records.NOW_MS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.millrace.fuzz.Records.Seen;
import dev.millrace.model.ErrorCode;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.BatchFilter;
import dev.millrace.record.BatchRules;
import dev.millrace.record.BatchValidator;
import dev.millrace.record.CompressionCodec;
import dev.millrace.record.LegacyRecords;
import dev.millrace.record.TransactionMarker;
import dev.millrace.testing.Batches;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;

/** A producer's batch: what is accepted must read the same to Kafka's client, in every form. */
public final class BatchesTarget implements Target {
  static final Set<ErrorCode> REFUSALS =
      Set.of(
          ErrorCode.CORRUPT_MESSAGE,
          ErrorCode.INVALID_RECORD,
          ErrorCode.MESSAGE_TOO_LARGE,
          ErrorCode.INVALID_TIMESTAMP);

  private static final CompressionCodec[] TOPIC_CODECS = {
    null,
    CompressionCodec.NONE,
    CompressionCodec.GZIP,
    CompressionCodec.SNAPPY,
    CompressionCodec.LZ4,
    CompressionCodec.ZSTD
  };

  private enum Repair {
    NOTHING,
    CHECKSUM,
    LENGTH_AND_CHECKSUM,
    /** Compresses the records as the header says, so that changes reach what lies inside. */
    ALL
  }

  @Override
  public List<byte[]> seeds() {
    var builder = new BatchBuilder().producer(7, (short) 1, 0);
    Records.SAMPLES.forEach(builder::add);
    List<byte[]> seeds = new ArrayList<>();
    for (CompressionCodec codec : CompressionCodec.values()) {
      seeds.add(Choices.seed(ByteBufUtil.getBytes(builder.build(codec)), 2, 0, 0));
      byte[] plain = ByteBufUtil.getBytes(builder.build());
      plain[Batch.CHECKED_FROM + 1] = (byte) Records.CODECS.indexOf(codec);
      seeds.add(Choices.seed(plain, 3, 1, 0));
    }
    ByteBuf marker = new TransactionMarker(7, (short) 1, true, 3, 99).toBatch(NOW_MS);
    seeds.add(Choices.seed(ByteBufUtil.getBytes(marker), 2, 0, 0));
    return seeds;
  }

  @Override
  public void run(Choices input) throws IOException {
    Repair repair = input.oneOf(Repair.values());
    BatchRules rules = rules(input);
    byte[] bytes = repaired(input.rest(), repair);
    Batch given = Batch.of(Unpooled.wrappedBuffer(bytes));
    boolean hasHeader = bytes.length >= Batch.HEADER_BYTES;
    boolean isPlain = !hasHeader || BatchValidator.isQuick(given.buffer(), rules);
    ByteBuf accepted =
        allocatingAtMost(
            isPlain ? 16_000 : Records.decompressionBudget(),
            () -> unlessRefused(REFUSALS, () -> validate(bytes, rules)));
    if (accepted != null) {
      checkAccepted(given, accepted, rules);
    } else if (hasHeader && given.isControl() && given.size() == bytes.length) {
      TransactionMarker marker = unlessRefused(REFUSALS, () -> TransactionMarker.of(given));
      if (marker != null) {
        assertEquals(marker, TransactionMarker.of(Batch.of(marker.toBatch(NOW_MS))));
      }
    }
  }

  private static BatchRules rules(Choices input) {
    CompressionCodec codec = input.oneOf(TOPIC_CODECS);
    int strict = input.next();
    return new BatchRules(
        (strict & 1) == 0 ? 1 << 20 : 200,
        (strict & 2) == 0 ? 1 << 20 : 50,
        codec,
        (strict & 4) != 0,
        (strict & 8) == 0 ? Long.MAX_VALUE : 1000,
        (strict & 16) == 0 ? Long.MAX_VALUE : 1000,
        (strict & 32) != 0);
  }

  /** A batch lies in the middle of its request. */
  private static ByteBuf validate(byte[] bytes, BatchRules rules) {
    ByteBuf request = Unpooled.wrappedBuffer(Batches.joined(new byte[3], bytes, new byte[3]));
    return BatchValidator.validate(request.setIndex(3, 3 + bytes.length), rules, NOW_MS);
  }

  private static void checkAccepted(Batch given, ByteBuf accepted, BatchRules rules) {
    Batch batch = Batch.of(accepted);
    List<Seen> records = Records.ours(accepted);
    assertEquals(Records.kafkas(accepted), records);
    if (!given.hasLogAppendTime()) {
      assertEquals(Records.kafkas(given.buffer().slice(0, given.size())), records);
    }
    assertFalse(batch.isControl());
    assertTrue(batch.size() <= rules.maxBatchBytes());
    assertEquals(records.size(), batch.nextOffset());
    assertEquals(
        records.stream().mapToLong(Seen::timestamp).reduce(Batch.NO_TIMESTAMP, Math::max),
        batch.maxTimestamp());
    // Only a compressed batch is held to the limit on a record's size.
    if (given.isCompressed() || !batch.isCompressed()) {
      assertEquals(accepted, validate(ByteBufUtil.getBytes(accepted), rules));
    }

    ByteBuf classic = LegacyRecords.fromBatches(accepted, 0, Integer.MAX_VALUE, true);
    assertEquals(records.stream().map(Seen::withoutHeaders).toList(), Records.kafkas(classic));
    classic.release();
    Batch compacted = BatchFilter.retain(batch, record -> record.offset() % 2 == 1);
    assertEquals(
        records.stream().filter(record -> record.offset() % 2 == 1).toList(),
        Records.kafkas(compacted.buffer()));
  }

  private static byte[] repaired(byte[] bytes, Repair repair) throws IOException {
    if (repair == Repair.NOTHING || bytes.length < Batch.HEADER_BYTES) {
      return bytes;
    }
    int codec = bytes[Batch.CHECKED_FROM + 1] & 7;
    if (repair == Repair.ALL && codec < Records.CODECS.size()) {
      byte[] records = Arrays.copyOfRange(bytes, Batch.HEADER_BYTES, bytes.length);
      return repaired(
          Batches.joined(
              Arrays.copyOf(bytes, Batch.HEADER_BYTES),
              Records.compressed(records, Records.CODECS.get(codec), Batch.MAGIC)),
          Repair.LENGTH_AND_CHECKSUM);
    }
    return Batches.changed(
        bytes,
        batch -> {
          if (repair != Repair.CHECKSUM) {
            batch.putInt(Long.BYTES, bytes.length - Batch.PREFIX_BYTES);
          }
        });
  }
}
