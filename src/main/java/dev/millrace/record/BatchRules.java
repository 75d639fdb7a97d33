package dev.millrace.record;

import org.jspecify.annotations.Nullable;

/**
 * What a topic asks of the batches written to it.
 *
 * @param codec what to store them in, or null to keep the producer's choice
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
