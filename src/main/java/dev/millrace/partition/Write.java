package dev.millrace.partition;

import dev.millrace.partition.PartitionRequest.Appended;
import io.vertx.core.Promise;

/** A batch that has its place, and whose producer waits to hear that the place is safe. */
record Write(
    long baseOffset,
    long nextOffset,
    long logAppendTime,
    int bytes,
    boolean awaitsCommit,
    long deadlineMs,
    Promise<Appended> answer) {

  void acknowledge(long startOffset) {
    answer.tryComplete(new Appended(baseOffset, logAppendTime, startOffset));
  }
}
