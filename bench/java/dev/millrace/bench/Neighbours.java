package dev.millrace.bench;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;

/**
 * Live latency alone, beside a replay of the topic "stored", and beside compaction of "keyed". Both
 * are rehearsed on other topics, or a short run would show mostly the work of the JIT compilers.
 */
final class Neighbours {
  private static final int ALONE_SECONDS = 8;
  private static final int LOOK_MS = 250;

  private Neighbours() {}

  static void measure(Target target) throws Exception {
    try (var latency = new Latency(target)) {
      besideReplay(target, latency, "stored-rehearsal", LongStream.builder());
      besideCompaction(target, latency, "keyed-rehearsal");
      latency.warmUp(3);

      LongStream.Builder alone = LongStream.builder();
      long[] replay = besideReplay(target, latency, "stored", alone);
      LongStream.of(latency.delays(ALONE_SECONDS)).forEach(alone);
      long[] compaction = besideCompaction(target, latency, "keyed");
      LongStream.of(latency.delays(ALONE_SECONDS)).forEach(alone);
      report("alone", alone.build().toArray());
      report("beside_replay", replay);
      report("beside_compaction", compaction);
    }
  }

  /** Takes turns with traffic alone, so that a noisy spell of the machine touches both. */
  private static long[] besideReplay(
      Target target, Latency latency, String topic, LongStream.Builder alone) throws Exception {
    LongStream.Builder beside = LongStream.builder();
    try (var replay = new Replay(target, topic)) {
      while (!replay.isDone()) {
        LongStream.of(latency.delays(1)).forEach(alone);
        LongStream.of(latency.during(() -> replay.readFor(2))).forEach(beside);
      }
    }
    return beside.build().toArray();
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
    return Arrays.copyOfRange(
        delays, Math.min(Latency.PER_SECOND, delays.length / 2), delays.length);
  }

  private static long bytesOf(Target target, String topic) throws Exception {
    return target.admin.describeLogDirs(List.of(1)).allDescriptions().get().get(1).values().stream()
        .mapToLong(folder -> folder.replicaInfos().get(new TopicPartition(topic, 0)).size())
        .sum();
  }
}
