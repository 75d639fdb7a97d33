package dev.millrace.bench;

import java.io.IOException;
import java.util.List;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** Reads a topic from its start, one partition after another, a stretch at a time. */
final class Replay implements AutoCloseable {
  private static final int FETCH_VERSION = 12;
  private static final int PARTITIONS = 6;

  /** About what a gigabit link would carry to a reader on another machine. */
  private static final double BYTES_PER_SECOND = 120e6;

  private final RawCalls calls;
  private final FetchRequestData.FetchPartition at =
      new FetchRequestData.FetchPartition().setPartitionMaxBytes(1 << 20);
  private final FetchRequestData request;

  Replay(Target target, String name) throws IOException {
    calls = new RawCalls(target.tcpAddress());
    var topic = new FetchRequestData.FetchTopic().setTopic(name).setPartitions(List.of(at));
    request = new FetchRequestData().setTopics(List.of(topic));
  }

  boolean isDone() {
    return at.partition() == PARTITIONS;
  }

  /** Reads as much as its rate allows in that time, and returns the bytes. */
  long readFor(int seconds) throws IOException {
    long bytes = 0;
    long start = System.nanoTime();
    while (!isDone() && bytes < seconds * BYTES_PER_SECOND) {
      bytes += fetch();
      Load.waitUntil(start + (long) (bytes / BYTES_PER_SECOND * 1e9));
    }
    return bytes;
  }

  @Override
  public void close() throws IOException {
    calls.close();
  }

  private int fetch() throws IOException {
    calls.send(request, FETCH_VERSION);
    var answer = calls.receive(new FetchResponseData(), FETCH_VERSION);
    var read = answer.responses().get(0).partitions().get(0);
    Errors.forCode(read.errorCode()).maybeThrow();
    ((MemoryRecords) read.records())
        .batches()
        .forEach(batch -> at.setFetchOffset(batch.nextOffset()));
    if (at.fetchOffset() >= read.highWatermark()) {
      at.setPartition(at.partition() + 1).setFetchOffset(0);
    }
    return read.records().sizeInBytes();
  }
}
