package dev.millrace.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.produce.PartitionOffset;
import dev.millrace.metadata.PartitionIncreases;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.controller.ControllerRequest.AddPartitions;
import dev.millrace.metadata.controller.ControllerRequest.CreateTopic;
import dev.millrace.model.Principal;
import dev.millrace.record.KeyPartitioner;
import dev.millrace.record.ProduceRecord;
import dev.millrace.simulation.cluster.Invariant;
import dev.millrace.simulation.cluster.SeededRandom;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.SimulatedFrontEnd;
import dev.millrace.simulation.cluster.SimulatedMachine;
import dev.millrace.simulation.workload.ConvergenceCheck;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Partitions are added to a simulated cluster while clients write to it. */
class AddPartitionsTest {
  private static final int KEYS = 12;

  private record Write(String key, PartitionOffset at) {}

  private SimulatedCluster cluster;
  private final List<Write> acknowledged = new ArrayList<>();
  private boolean isWriting = true;

  @AfterEach
  void close() {
    cluster.close();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void everyWriteIsPlacedAmongThePartitionsOfItsGeneration(int seed) {
    UUID id = start(seed);
    IntStream.range(0, KEYS).forEach(key -> keepWriting(("k" + key).getBytes(UTF_8)));
    for (int total = 3; total <= 5; total++) {
      cluster.scheduler.runFor(100);
      assertThat(add(id, total).cause()).isNull();
    }
    cluster.scheduler.runFor(100);
    isWriting = false;

    PartitionIncreases increases = topicOn(1).increases();
    Set<Integer> generations = new TreeSet<>();
    for (Write write : acknowledged) {
      int generation = increases.generationOf(write.at().partition(), write.at().offset());
      generations.add(generation);
      assertThat(write.at().partition())
          .isEqualTo(KeyPartitioner.partitionOf(write.key().getBytes(UTF_8), 2 + generation));
    }
    assertThat(generations).containsExactly(0, 1, 2, 3);
  }

  @Test
  void theNextControllerRemovesTheMarkOfAnIncreaseThatWasCutShort() {
    UUID id = start(1);
    SimulatedMachine controller =
        cluster.machine(cluster.machine(1).view().controller().orElseThrow());
    int other = controller.id() % 3 + 1;
    cluster.callController(new AddPartitions(id, 3, null, false));
    for (int step = 0; step < 1000 && !topicOn(controller.id()).isIncreasing(); step++) {
      cluster.scheduler.runFor(1);
    }
    assertThat(topicOn(controller.id()).isIncreasing()).isTrue();
    controller.kill();
    cluster.scheduler.runFor(10_000);

    assertThat(topicOn(other).isIncreasing()).isFalse();
    assertThat(topicOn(other).partitions()).hasSize(2);
  }

  @Test
  void anIncreaseIsRefusedWhileAPartitionHasNoLeader() {
    start(1);
    int lost = cluster.machine(1).view().controller().orElseThrow() % 3 + 1;
    var created =
        cluster.callController(
            new CreateTopic("alone", null, null, List.of(List.of(lost)), List.of(), false));
    cluster.scheduler.runFor(500);
    cluster.machine(lost).kill();
    cluster.scheduler.runFor(4000);

    assertThat(add(created.result().id(), 2).cause())
        .hasMessageContaining("partition 0 has no leader");
  }

  private UUID start(int seed) {
    cluster = new SimulatedCluster(new SeededRandom(seed), 3);
    cluster.await(Invariant.THE_CLUSTER_SETTLES, 20_000, () -> ConvergenceCheck.unsettled(cluster));
    cluster.callController(new CreateTopic("t", 2, 3, List.of(), List.of(), false));
    cluster.scheduler.runFor(500);
    return topicOn(1).id();
  }

  private Future<Topic> add(UUID id, int total) {
    SimulatedFrontEnd via =
        Stream.generate(cluster::anyFrontEnd).flatMap(Optional::stream).findFirst().orElseThrow();
    Promise<Topic> response = Promise.promise();
    via.execute(
        () ->
            via.broker()
                .topics()
                .change(Principal.NODE, new AddPartitions(id, total, null, false))
                .onComplete(response));
    Future<Topic> added = response.future();
    cluster.await(
        Invariant.THE_CLUSTER_SETTLES,
        10_000,
        () -> added.isComplete() ? List.of() : List.of("the increase"));
    return added;
  }

  private void keepWriting(byte[] key) {
    SimulatedFrontEnd via = cluster.anyFrontEnd().orElseThrow();
    var record = new ProduceRecord(null, null, key, key, List.of());
    via.execute(
        () ->
            via.whenDone(
                via.broker()
                    .publisher()
                    .publish(Principal.NODE, "t", List.of(record), null)
                    .stored(),
                stored -> {
                  acknowledged.add(new Write(new String(key, UTF_8), stored.get(0)));
                  if (isWriting) {
                    keepWriting(key);
                  }
                },
                error -> {
                  throw new AssertionError(error);
                }));
  }

  private Topic topicOn(int node) {
    return cluster.machine(node).view().current().require("t");
  }
}
