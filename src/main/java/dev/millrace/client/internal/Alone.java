package dev.millrace.client.internal;

import dev.millrace.client.Role;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.common.TopicPartition;

/** Holds every partition, for a subscription outside any group. */
final class Alone extends Holding {
  private final Map<TopicPartition, Long> limits = new HashMap<>();
  private final Set<TopicPartition> finished = new HashSet<>();

  Alone(Reader.Parts parts) {
    super(parts);
  }

  @Override
  void begin() {
    if (!options.isFollow()) {
      limits.putAll(offsets.ends(TopicAdmin.partitions(watch.latest())));
    }
    takeNewPartitions();
  }

  @Override
  boolean hasBegun() {
    return true;
  }

  @Override
  void tend() {
    if (options.isFollow() && watch.latest().partitions().size() > held.size()) {
      takeNewPartitions();
    }
  }

  /** The inbox is all the store that there is. */
  @Override
  void commit(Set<Integer> partitions) {}

  @Override
  void leave() {
    errands.run();
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }

  @Override
  boolean isAtEnd() {
    return finished.size() == held.size();
  }

  @Override
  long limit(TopicPartition partition) {
    return limits.getOrDefault(partition, Long.MAX_VALUE);
  }

  @Override
  void reached(TopicPartition partition, long next) {
    if (next >= limit(partition)) {
      finished.add(partition);
    } else {
      finished.remove(partition);
    }
  }

  private void takeNewPartitions() {
    List<TopicPartition> all = TopicAdmin.partitions(watch.latest());
    Map<TopicPartition, Long> first =
        firstOffsets(all.stream().filter(each -> !held.contains(each)).toList());
    held.addAll(all);
    consumer.assign(all);
    moveTo(first);
    stream.stand(Role.ACTIVE, numbers(held));
  }
}
