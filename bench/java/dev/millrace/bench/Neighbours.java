package dev.millrace.bench;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/**
 * Live latency alone, beside a replay of the topic "stored", and beside compaction of "keyed". Both
 * are rehearsed on other topics, or a short run would show mostly the work of the JIT compilers.
 */
final class Neighbours {
  private static final int FETCH_VERSION = 12;
  private static final int LOOK_MS = 250;

  /** About what a gigabit link would carry to a reader on another machine. */
  private static final double REPLAY_BYTES_PER_SECOND = 120e6;

  private Neighbours() {}

  static void measure(Target target) throws Exception {
    try (var latency = new Latency(target)) {
      latency.during(() -> replay(target, "stored-rehearsal"));
      besideCompaction(target, latency, "keyed-rehearsal");
      latency.warmUp(3);

      latency.report("alone", 20);
      report("beside_replay", latency.during(() -> replay(target, "stored")));
      report("beside_compaction", besideCompaction(target, latency, "keyed"));
    }
  }

  private static void report(String name, long[] delays) {
    Latency.print(name, delays);
    Load.print(name + ".samples", delays.length);
    Load.print(name + ".seconds", (double) delays.length / Latency.PER_SECOND);
  }

  private static long[] besideCompaction(Target target, Latency latency, String topic)
      throws Exception {
    long before = bytesOf(target, topic);
    var compact =
        new AlterConfigOp(new ConfigEntry("cleanup.policy", "compact"), AlterConfigOp.OpType.SET);
    var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    long[] delays =
        latency.during(
            () -> {
              target.admin.incrementalAlterConfigs(Map.of(resource, List.of(compact))).all().get();
              // A tenth stays, and the segment that is still open.
              while (bytesOf(target, topic) >= before / 6) {
                Thread.sleep(LOOK_MS);
              }
              return null;
            });
    // The broker looks once a second for logs to compact, so it may have been idle that long.
    return Arrays.copyOfRange(delays, Latency.PER_SECOND, delays.length);
  }

  private static long replay(Target target, String name) throws IOException {
    long bytes = 0;
    long start = System.nanoTime();
    try (var calls = new RawCalls(target.tcpAddress())) {
      var at = new FetchRequestData.FetchPartition().setPartitionMaxBytes(1 << 20);
      var topic = new FetchRequestData.FetchTopic().setTopic(name).setPartitions(List.of(at));
      while (at.partition() < 6) {
        calls.send(new FetchRequestData().setTopics(List.of(topic)), FETCH_VERSION);
        var read =
            calls
                .receive(new FetchResponseData(), FETCH_VERSION)
                .responses()
                .get(0)
                .partitions()
                .get(0);
        Errors.forCode(read.errorCode()).maybeThrow();
        bytes += read.records().sizeInBytes();
        ((MemoryRecords) read.records())
            .batches()
            .forEach(batch -> at.setFetchOffset(batch.nextOffset()));
        if (at.fetchOffset() >= read.highWatermark()) {
          at.setPartition(at.partition() + 1).setFetchOffset(0);
        }
        Load.waitUntil(start + (long) (bytes / REPLAY_BYTES_PER_SECOND * 1e9));
      }
    }
    return bytes;
  }

  private static long bytesOf(Target target, String topic) throws Exception {
    return target.admin.describeLogDirs(List.of(1)).allDescriptions().get().get(1).values().stream()
        .mapToLong(folder -> folder.replicaInfos().get(new TopicPartition(topic, 0)).size())
        .sum();
  }
}
