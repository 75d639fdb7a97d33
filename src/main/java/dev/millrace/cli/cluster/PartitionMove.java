package dev.millrace.cli.cluster;

import dev.millrace.cli.common.Table;
import java.util.List;
import org.apache.kafka.common.TopicPartition;

/** A partition's replicas before and after a move, the leader first. */
public record PartitionMove(String topic, int partition, List<Integer> from, List<Integer> to) {
  static Table tableOf(List<PartitionMove> moves) {
    var table = new Table("TOPIC", "PARTITION", "FROM", "TO");
    moves.forEach(move -> table.row(move.topic(), move.partition(), move.from(), move.to()));
    return table;
  }

  TopicPartition id() {
    return new TopicPartition(topic, partition);
  }

  long newReplicas() {
    return to.stream().filter(node -> !from.contains(node)).count();
  }
}
