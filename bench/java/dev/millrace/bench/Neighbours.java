package dev.millrace.bench;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** Live latency alone, beside a replay of the topic "stored", and beside compaction of "keyed". */
final class Neighbours {
  private static final int FETCH_VERSION = 12;

  /** About what a gigabit link would carry to a reader on another machine. */
  private static final double REPLAY_BYTES_PER_SECOND = 120e6;

  private Neighbours() {}

  static void measure(Target target) throws Exception {
    try (var latency = new Latency(target)) {
      latency.report("alone", 20);

      var replay = new FutureTask<>(() -> replay(target));
      new Thread(replay).start();
      latency.warmUp(2); // Or the delays would be those of this program's own compiler.
      latency.reportUntil("beside_replay", replay::isDone);

      Load.print("replayed_mb", replay.get() / 1e6);

      long before = keyedBytes(target);
      var compact =
          new AlterConfigOp(new ConfigEntry("cleanup.policy", "compact"), AlterConfigOp.OpType.SET);
      var keyed = new ConfigResource(ConfigResource.Type.TOPIC, "keyed");
      target.admin.incrementalAlterConfigs(Map.of(keyed, List.of(compact))).all().get();
      long start = System.nanoTime();
      // A tenth stays, and the segment that is still open.
      latency.reportUntil("beside_compaction", () -> keyedBytes(target) < before / 6);
      Load.print("compaction_s", Load.secondsSince(start));
      Load.print("compacted_away_mb", (before - keyedBytes(target)) / 1e6);
    }
  }

  private static long replay(Target target) throws IOException {
    long bytes = 0;
    long start = System.nanoTime();
    try (var calls = new RawCalls(target.tcpAddress())) {
      var at = new FetchRequestData.FetchPartition().setPartitionMaxBytes(1 << 20);
      var topic = new FetchRequestData.FetchTopic().setTopic("stored").setPartitions(List.of(at));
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

  private static long keyedBytes(Target target) throws Exception {
    return target.admin.describeLogDirs(List.of(1)).allDescriptions().get().get(1).values().stream()
        .mapToLong(folder -> folder.replicaInfos().get(new TopicPartition("keyed", 0)).size())
        .sum();
  }
}
