package dev.millrace.drill;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;

/** What an operator does to a cluster, with Kafka's stock client and with its folders. */
record Operator(NodeProcesses nodes) {
  /** Gives partition 0 the first list of replicas, and so on, and waits until they have them. */
  void reassign(String topic, List<List<Integer>> replicas)
      throws ExecutionException, InterruptedException {
    try (Admin admin = nodes.admin()) {
      for (int index = 0; index < replicas.size(); index++) {
        var target = Optional.of(new NewPartitionReassignment(replicas.get(index)));
        admin
            .alterPartitionReassignments(Map.of(new TopicPartition(topic, index), target))
            .all()
            .get();
      }
      NodeProcesses.eventually(
          topic + " has moved",
          () -> {
            assertThat(admin.listPartitionReassignments().reassignments().get()).isEmpty();
            assertThat(nodes.logs(1, topic))
                .map(log -> numbers(log.get("replicas")))
                .isEqualTo(replicas);
          });
    }
  }

  /** Gives the error, if there is one. */
  Optional<Throwable> elect(ElectionType type, String topic, int index)
      throws ExecutionException, InterruptedException {
    var partition = new TopicPartition(topic, index);
    try (Admin admin = nodes.admin()) {
      return admin.electLeaders(type, Set.of(partition)).partitions().get().get(partition);
    }
  }

  /** Writes one record to each of the partitions, in turn. */
  List<StoredRecord> write(int node, String topic, String text, int... partitions) {
    List<StoredRecord> stored = new ArrayList<>();
    for (int partition : partitions) {
      String body = "{'records':[{'partition':%d,'text':'%s'}]}".formatted(partition, text);
      JsonNode response = nodes.rest(node).post("/v1/topics/" + topic + "/records", body);
      stored.add(StoredRecord.of(response.at("/results/0"), text));
    }
    return stored;
  }

  List<Path> segments(int node, String topic, int partition) throws IOException {
    return tree(nodes.folder(node).resolve("topics")).stream()
        .filter(
            path -> path.toString().matches(".*/" + topic + "-[^/]+/" + partition + "/\\d+\\.log"))
        .toList();
  }

  static void copy(Path from, Path to) throws IOException {
    for (Path path : tree(from)) {
      Files.copy(path, to.resolve(from.relativize(path)));
    }
  }

  static List<Integer> numbers(JsonNode array) {
    List<Integer> numbers = new ArrayList<>();
    array.forEach(each -> numbers.add(each.asInt()));
    return numbers;
  }

  private static List<Path> tree(Path root) throws IOException {
    try (Stream<Path> paths = Files.walk(root)) {
      return paths.toList();
    }
  }
}
