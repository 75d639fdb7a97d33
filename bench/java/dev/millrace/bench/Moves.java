package dev.millrace.bench;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.common.TopicPartition;

/**
 * Live latency on three nodes, alone and while the topic "stored" moves from one node to the next.
 * The two take turns, so that a noisy spell of the machine touches both.
 */
final class Moves {
  private static final String TOPIC = "stored";
  private static final int PARTITIONS = 6;
  private static final int ALONE_SECONDS = 8;
  private static final int LOOK_MS = 250;

  private Moves() {}

  static void measure(Target target, int rounds) throws Exception {
    // Each node sends and receives during the warm-up, or a short run would show mostly the work of
    // the JIT compilers.
    var rehearsal = new FutureTask<>(() -> moveTo(target, 1, 2, 3, 1));
    new Thread(rehearsal).start();
    try (var latency = new Latency(target)) {
      latency.during(rehearsal::get);
      LongStream.Builder alone = LongStream.builder();
      LongStream.Builder beside = LongStream.builder();
      for (int round = 0; round < rounds; round++) {
        int node = (round + 1) % 3 + 1;
        LongStream.of(latency.delays(ALONE_SECONDS)).forEach(alone);
        LongStream.of(latency.during(() -> moveTo(target, node))).forEach(beside);
      }
      long[] moving = beside.build().toArray();
      Latency.print("alone", alone.build().toArray());
      Latency.print("beside_move", moving);
      double seconds = (double) moving.length / Latency.PER_SECOND / rounds;
      Load.print("move.mib_per_s", storedBytes(target) / seconds / (1 << 20));
    }
  }

  private static Void moveTo(Target target, int... inTurn) throws Exception {
    for (int node : inTurn) {
      moveAndWait(target, node);
    }
    return null;
  }

  private static void moveAndWait(Target target, int node) throws Exception {
    Map<TopicPartition, Optional<NewPartitionReassignment>> moves = new HashMap<>();
    for (TopicPartition partition : Target.all(TOPIC, PARTITIONS)) {
      moves.put(partition, Optional.of(new NewPartitionReassignment(List.of(node))));
    }
    target.admin.alterPartitionReassignments(moves).all().get();
    do {
      Thread.sleep(LOOK_MS);
    } while (!target.admin.listPartitionReassignments().reassignments().get().isEmpty());
  }

  private static long storedBytes(Target target) throws Exception {
    return target.admin.describeLogDirs(List.of(1, 2, 3)).allDescriptions().get().values().stream()
        .flatMap(folders -> folders.values().stream())
        .flatMap(folder -> folder.replicaInfos().entrySet().stream())
        .filter(replica -> replica.getKey().topic().equals(TOPIC))
        .mapToLong(replica -> replica.getValue().size())
        .sum();
  }
}
