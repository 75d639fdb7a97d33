package dev.millrace.cli.produce;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.millrace.cli.input.RecordSource.InputRecord;
import dev.millrace.record.Batch;
import dev.millrace.record.CompressionCodec;
import dev.millrace.record.Header;
import dev.millrace.record.KeyPartitioner;
import dev.millrace.record.ProduceRecord;
import dev.millrace.record.RecordContents;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.PartitionInfo;
import org.jspecify.annotations.Nullable;

/** Gives each record a partition and has it sent, in order, until one fails. */
final class RecordSender implements AutoCloseable {
  private static final int BATCH_BYTES = 512 << 10;
  private static final int CLOCK_SLACK_MS = 60_000;

  /** The most that a record's lengths and deltas take. */
  private static final int RECORD_OVERHEAD = 36;

  private record Session(
      TargetTopic.Limits limits,
      BatchQueue queue,
      ProducerConnection connection,
      BatchSender sender,
      Thread thread) {}

  private final TargetTopic target;
  private final CompressionCodec codec;
  private final SendResults results;
  private volatile @Nullable Session session;
  private volatile boolean stopped;

  /** Records without a key stay in one partition for a batch's worth of bytes. */
  private int keylessPartition;

  private int keyedPartitions;
  private long bytesUntilSwitch;

  RecordSender(TargetTopic target, CompressionCodec codec, SendResults results) {
    this.target = target;
    this.codec = codec;
    this.results = results;
  }

  /** False once no more should be sent. The topic is not created before the first record. */
  boolean send(InputRecord input) {
    Session open = session;
    if (open == null && !stopped) {
      open = connect();
      session = open;
    }
    if (open == null || stopped) {
      return false;
    }
    ProduceRecord record = input.record();
    long size = maxSize(record);
    long nowMs = System.currentTimeMillis();
    long timestamp = record.timestamp() == null ? nowMs : record.timestamp();
    int partition = partitionOf(input, size, open.connection());
    // Other partitions go on after a rejection. Sending a doubtful record alone keeps the stored
    // records a prefix of the input.
    boolean sendAlone =
        Batch.HEADER_BYTES + size > open.limits().maxBatchBytes()
            || (open.limits().needsKeys() && record.key() == null)
            || timestamp > nowMs + CLOCK_SLACK_MS;
    BatchQueue queue = open.queue();
    if (sendAlone) {
      queue.awaitEmpty();
    }
    var contents = new RecordContents(timestamp, record.key(), record.value(), record.headers());
    if (queue.add(partition, contents, size, input.line())) {
      open.connection().wakeup();
    }
    if (sendAlone) {
      queue.awaitEmpty();
    }
    return !queue.isStopped();
  }

  /** Waits until every record is acknowledged or has failed. */
  @Override
  public void close() {
    stop(null);
  }

  /** Thread-safe. Records that are not acknowledged within the timeout, if any, are in doubt. */
  void stop(@Nullable Duration timeout) {
    stopped = true;
    target.close();
    Session open = session;
    if (open != null) {
      open.queue().stop();
      open.connection().wakeup();
      if (timeout != null) {
        Uninterruptibles.joinUninterruptibly(open.thread(), timeout);
        open.sender().abort();
      }
      Uninterruptibles.joinUninterruptibly(open.thread());
    }
  }

  private int partitionOf(InputRecord input, long size, ProducerConnection connection) {
    ProduceRecord record = input.record();
    if (record.partition() != null) {
      target.ensurePartition(record.partition(), input.line());
      return record.partition();
    }
    if (bytesUntilSwitch <= 0) {
      switchPartition(connection.cluster());
    }
    bytesUntilSwitch -= size;
    byte[] key = record.key();
    return key == null
        ? keylessPartition
        : KeyPartitioner.partitionOf(key, Math.max(keyedPartitions, target.partitions()));
  }

  private void switchPartition(Cluster cluster) {
    keyedPartitions = Math.max(keyedPartitions, cluster.partitionsForTopic(target.name()).size());
    List<PartitionInfo> led = cluster.availablePartitionsForTopic(target.name());
    if (!led.isEmpty()) {
      keylessPartition = led.get(ThreadLocalRandom.current().nextInt(led.size())).partition();
    }
    bytesUntilSwitch = BATCH_BYTES;
  }

  private Session connect() {
    TargetTopic.Limits limits = target.open();
    var queue = new BatchQueue(results, Math.min(BATCH_BYTES, limits.maxBatchBytes()));
    var connection = new ProducerConnection(target.clientProperties(), target.name());
    try {
      var sender = new BatchSender(connection, queue, target.name(), codec);
      Thread thread =
          new Thread(
              () -> {
                try (connection) {
                  sender.run();
                }
              },
              "millrace-sender");
      thread.start();
      return new Session(limits, queue, connection, sender, thread);
    } catch (RuntimeException failure) {
      connection.close();
      throw failure;
    }
  }

  private static long maxSize(ProduceRecord record) {
    long size = RECORD_OVERHEAD + length(record.key()) + length(record.value());
    for (Header header : record.headers()) {
      size += 3L * header.name().length() + length(header.value()) + 10;
    }
    return size;
  }

  private static long length(byte @Nullable [] bytes) {
    return bytes == null ? 0 : bytes.length;
  }
}
