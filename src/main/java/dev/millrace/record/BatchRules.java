package dev.millrace.record;

import org.jspecify.annotations.Nullable;

/**
 * The topic settings that a produced batch is validated against.
 *
 * @param codec the codec to store batches in, or null to keep the producer's
 * @param logAppendTime whether the broker's clock replaces the records' timestamps
 */
public record BatchRules(
    int maxBatchBytes,
    int maxDecompressedRecordBytes,
    @Nullable CompressionCodec codec,
    boolean logAppendTime,
    long maxAgeMs,
    long maxAheadMs,
    boolean needsKeys) {

  public BatchRules withMaxBatchBytes(int bytes) {
    return new BatchRules(
        bytes, maxDecompressedRecordBytes, codec, logAppendTime, maxAgeMs, maxAheadMs, needsKeys);
  }
}
