package dev.millrace.drill;

import static dev.millrace.drill.PowerCutLoad.COMMITTED;
import static dev.millrace.drill.PowerCutLoad.PLAIN;
import static dev.millrace.drill.PowerCutLoad.TRANSACTIONAL;
import static dev.millrace.drill.PowerCutLoad.UNSYNCED;
import static dev.millrace.drill.PowerCutLoad.partitionsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.drill.PowerCutLoad.Place;
import dev.millrace.testing.TestBroker;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Cuts the power of every node at once, under load, and accounts for all that clients were told.
 */
@Tag("heavy")
class PowerCutIT {
  private static final Map<String, String> OPTED_OUT = Map.of("flush.messages", "1000000000");
  private static final List<String> TOPICS =
      Stream.concat(Stream.of(PLAIN, UNSYNCED), TRANSACTIONAL.stream()).toList();

  @TempDir private Path scratch;

  @Test
  void oneNodeLosesNothing() throws IOException {
    try (var disk = new Ext4Image(scratch);
        var nodes = new NodeProcesses(disk.folder())) {
      nodes.start(1);
      cutRepeatedly(disk, nodes, 3, List.of("all", "1"), 1);
    }
  }

  @Test
  void threeNodesLoseNothing() throws IOException {
    try (var disk = new Ext4Image(scratch);
        var nodes = new NodeProcesses(disk.folder())) {
      nodes.form(1, 2, 3);
      cutRepeatedly(disk, nodes, 2, List.of("all"), 1, 2, 3);
    }
  }

  private static void cutRepeatedly(
      Ext4Image disk, NodeProcesses nodes, int cuts, List<String> acks, int... all)
      throws IOException {
    createTopics(nodes, all.length);
    int unsyncedLost = 0;
    for (int cut = 0; cut < cuts; cut++) {
      var load = new PowerCutLoad(nodes.bootstrap(), "cut" + cut, acks);
      try (load) {
        load.recordAWhile();
        disk.cutPower();
        Arrays.stream(all).forEach(node -> nodes.get(node).kill());
      }
      disk.restorePower();
      nodes.start(all);

      Map<Place, String> stored = new HashMap<>();
      readAll(load, "read_uncommitted")
          .forEach(record -> stored.put(Place.of(record), record.value()));
      unsyncedLost += missing(load.recordsByClient.remove(UNSYNCED), stored).size();
      load.recordsByClient.forEach(
          (client, records) ->
              assertThat(missing(records, stored)).as("lost, of %s", client).isEmpty());
      checkTransactionsAndCommits(load);
    }
    assertThat(unsyncedLost)
        .as("records lost where the topic opts out, which shows that the cuts bite")
        .isPositive();
  }

  private static void createTopics(NodeProcesses nodes, int replicas) {
    List<NewTopic> topics =
        TOPICS.stream()
            .map(
                name ->
                    new NewTopic(name, PowerCutLoad.PARTITIONS, (short) replicas)
                        .configs(name.endsWith(UNSYNCED) ? OPTED_OUT : Map.of()))
            .toList();
    try (Admin admin = nodes.admin()) {
      TestBroker.get(admin.createTopics(topics).all());
    }
  }

  private static List<Place> missing(Map<Place, String> expected, Map<Place, String> stored) {
    return expected.keySet().stream()
        .filter(place -> !expected.get(place).equals(stored.get(place)))
        .toList();
  }

  private static void checkTransactionsAndCommits(PowerCutLoad load) {
    // This ends the transactions that the coordinator knows of. Any other would hang.
    for (String id : load.transactionalIds) {
      try (var successor = load.producer("transactional.id", id)) {
        successor.initTransactions();
      }
    }
    List<ConsumerRecord<String, String>> committed = readAll(load, "read_committed");
    Map<Place, String> visible = new HashMap<>();
    committed.forEach(record -> visible.put(Place.of(record), record.value()));
    assertThat(missing(load.recordsByClient.get("read_committed"), visible))
        .as("read as committed, and now aborted")
        .isEmpty();

    load.commits.forEach(
        (group, acknowledged) -> {
          long offset = committedOffset(load, group);
          assertThat(offset).as("the offset of %s", group).isGreaterThanOrEqualTo(acknowledged);
          if (load.transactionalIds.contains(group)) {
            assertWholeUpTo(offset, group, committed);
          }
        });
  }

  /** Every partition has just the transactions that the group's offset says were committed. */
  private static void assertWholeUpTo(
      long last, String id, List<ConsumerRecord<String, String>> committed) {
    List<Long> expected =
        LongStream.rangeClosed(1, last).filter(n -> !PowerCutLoad.isAborted(n)).boxed().toList();
    for (TopicPartition partition : partitionsOf(TRANSACTIONAL)) {
      assertThat(
              committed.stream()
                  .filter(record -> id.equals(record.key()))
                  .filter(
                      record ->
                          partition.equals(new TopicPartition(record.topic(), record.partition())))
                  .map(record -> Long.valueOf(record.value())))
          .as("the transactions of %s in %s", id, partition)
          .isEqualTo(expected);
    }
  }

  private static long committedOffset(PowerCutLoad load, String group) {
    try (var consumer = load.consumer(group, "read_committed")) {
      OffsetAndMetadata offset = consumer.committed(Set.of(COMMITTED)).get(COMMITTED);
      return offset == null ? -1 : offset.offset();
    }
  }

  /**
   * Up to the high watermarks, which a hanging transaction would keep {@code read_committed} from.
   */
  private static List<ConsumerRecord<String, String>> readAll(PowerCutLoad load, String isolation) {
    List<TopicPartition> partitions = partitionsOf(TOPICS);
    List<ConsumerRecord<String, String>> records = new ArrayList<>();
    try (var uncommitted = load.consumer("checker", "read_uncommitted");
        var consumer = load.consumer("checker", isolation)) {
      Map<TopicPartition, Long> ends = uncommitted.endOffsets(partitions, NodeProcesses.TIMEOUT);
      consumer.assign(partitions);
      await("a " + isolation + " reader reaches the end")
          .atMost(NodeProcesses.TIMEOUT)
          .pollInSameThread()
          .pollInterval(Duration.ofMillis(1))
          .until(
              () -> {
                consumer.poll(Duration.ofMillis(100)).forEach(records::add);
                return partitions.stream()
                    .allMatch(each -> consumer.position(each) >= ends.get(each));
              });
    }
    return records;
  }
}
