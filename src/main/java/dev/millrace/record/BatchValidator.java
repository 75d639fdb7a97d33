package dev.millrace.record;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.record.InvalidRecordsException.Fault;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/** Validates a producer's batch, and recompresses it if the topic sets a codec. */
public final class BatchValidator {
  /** Checking this much uncompressed takes well under a millisecond. */
  private static final int QUICK_BYTES = 2 << 20;

  private BatchValidator() {}

  /** Whether {@link #validate} is quick enough for an event loop. */
  public static boolean isQuick(ByteBuf bytes, BatchRules rules) {
    return bytes.readableBytes() < Batch.HEADER_BYTES
        || (bytes.readableBytes() <= QUICK_BYTES
            && !Batch.of(bytes).isCompressed()
            && (rules.codec() == null || rules.codec() == CompressionCodec.NONE));
  }

  /**
   * Returns {@code bytes}, perhaps with a corrected header, or a copy in the topic's codec that
   * needs no release. Rejects anything but exactly one valid batch.
   */
  public static ByteBuf validate(ByteBuf bytes, BatchRules rules, long nowMs) {
    Batch batch = checkFraming(bytes);
    checkSize(batch, rules);
    if (!batch.checksumMatches()) {
      throw new BrokerException(ErrorCode.CORRUPT_MESSAGE, "The batch does not match its checksum");
    }
    checkHeader(batch);
    var records = new RecordCursor(batch, CompressionCodec.MAX_PRODUCED_BYTES);
    long maxTimestamp = checkRecords(batch, records, rules, nowMs);
    // Some clients leave the max timestamp unset, and time lookups and retention rely on it.
    int attributes = batch.attributes() & Batch.PRODUCERS_FLAGS;
    if (maxTimestamp != batch.maxTimestamp() || attributes != batch.attributes()) {
      batch.rewriteTimestamp(attributes, maxTimestamp);
    }
    CompressionCodec codec = rules.codec();
    if (codec == null || codec == batch.codec()) {
      return bytes;
    }
    ByteBuf recoded = BatchBuilder.assemble(batch, records.plainBody(), codec);
    checkSize(Batch.of(recoded), rules);
    return recoded;
  }

  private static Batch checkFraming(ByteBuf bytes) {
    Batch batch = Batch.of(bytes);
    int given = bytes.readableBytes();
    if (given <= Batch.MAGIC_AT) {
      throw invalid("The records field holds no batch");
    }
    if (batch.magic() != Batch.MAGIC) {
      boolean isLegacy = batch.magic() == 0 || batch.magic() == 1;
      throw new BrokerException(
          isLegacy ? ErrorCode.INVALID_RECORD : ErrorCode.CORRUPT_MESSAGE,
          "A batch must have magic 2, not " + batch.magic());
    }
    if (batch.size() < Batch.HEADER_BYTES || batch.size() > given) {
      throw new BrokerException(
          batch.size() > given ? ErrorCode.INVALID_RECORD : ErrorCode.CORRUPT_MESSAGE,
          "The batch claims " + batch.size() + " bytes, but " + given + " came");
    }
    if (given - batch.size() >= Batch.PREFIX_BYTES) {
      throw invalid("A request may hold only one batch for each partition");
    }
    // Anything shorter is padding, which Kafka drops too.
    bytes.writerIndex(batch.at() + batch.size());
    return batch;
  }

  private static void checkSize(Batch batch, BatchRules rules) {
    if (batch.size() > rules.maxBatchBytes()) {
      throw new BrokerException(
          ErrorCode.MESSAGE_TOO_LARGE,
          "The batch has %d bytes, and the topic's max.message.bytes is %d"
              .formatted(batch.size(), rules.maxBatchBytes()));
    }
  }

  private static void checkHeader(Batch batch) {
    if (batch.recordCount() < 1 || batch.lastOffsetDelta() != batch.recordCount() - 1) {
      throw invalid(
          "The batch claims %d records, and a last offset delta of %d"
              .formatted(batch.recordCount(), batch.lastOffsetDelta()));
    }
    if (batch.baseOffset() != 0) {
      throw invalid("A producer's batch must have base offset 0, not " + batch.baseOffset());
    }
    if (batch.isControl()) {
      throw invalid("Producers cannot write control records");
    }
    if (batch.hasProducer() && batch.baseSequence() < 0) {
      throw invalid("A batch with a producer id needs a sequence number");
    }
  }

  /** Returns the largest timestamp. */
  private static long checkRecords(
      Batch batch, RecordCursor records, BatchRules rules, long nowMs) {
    int maxRecordBytes =
        batch.isCompressed() ? rules.maxDecompressedRecordBytes() : Integer.MAX_VALUE;
    long maxTimestamp = Batch.NO_TIMESTAMP;
    InvalidRecordsException.Builder faults = null;
    int count = 0;
    for (; records.next(); count++) {
      if (records.offsetDelta() != count) {
        throw invalid("Record " + count + " has the offset delta " + records.offsetDelta());
      }
      long timestamp = records.createTime();
      Fault fault = faultOf(records, maxRecordBytes, rules, nowMs);
      if (fault != null) {
        faults = faults == null ? new InvalidRecordsException.Builder() : faults;
        faults.add(count, fault, timestamp);
      }
      maxTimestamp = Math.max(maxTimestamp, timestamp);
    }
    if (count != batch.recordCount()) {
      throw invalid("The batch claims " + batch.recordCount() + " records, but holds " + count);
    }
    if (faults != null) {
      throw faults.build(nowMs);
    }
    return maxTimestamp;
  }

  private static @Nullable Fault faultOf(
      RecordCursor record, int maxRecordBytes, BatchRules rules, long nowMs) {
    if (record.size() > maxRecordBytes) {
      return Fault.TOO_LARGE;
    }
    if (rules.needsKeys() && !record.hasKey()) {
      return Fault.NO_KEY;
    }
    long timestamp = record.createTime();
    if (rules.logAppendTime() || timestamp == Batch.NO_TIMESTAMP) {
      return null;
    }
    if (timestamp > nowMs && timestamp - nowMs > rules.maxAheadMs()) {
      return Fault.TOO_NEW;
    }
    return timestamp < nowMs - rules.maxAgeMs() ? Fault.TOO_OLD : null;
  }

  private static BrokerException invalid(String message) {
    return new BrokerException(ErrorCode.INVALID_RECORD, message);
  }
}
