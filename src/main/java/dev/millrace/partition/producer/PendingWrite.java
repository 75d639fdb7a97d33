package dev.millrace.partition.producer;

import dev.millrace.partition.api.PartitionRequest.AppendResult;
import io.vertx.core.Promise;

/**
 * A batch that has its offsets, and whose producer waits for the acknowledgement.
 *
 * @param bytes 0 for a duplicate
 */
public record PendingWrite(
    long baseOffset,
    long nextOffset,
    long logAppendTime,
    int bytes,
    boolean awaitsCommit,
    long deadlineMs,
    Promise<AppendResult> response) {

  public void acknowledge(long startOffset) {
    response.tryComplete(new AppendResult(baseOffset, logAppendTime, startOffset, bytes == 0));
  }
}
