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

/** Assigns itself every partition, for a subscription outside any group. */
final class ManualAssignment extends PartitionAssignment {
  private final Map<TopicPartition, Long> stopOffsets = new HashMap<>();
  private final Set<TopicPartition> finished = new HashSet<>();

  ManualAssignment(SubscriptionPoller.Context context) {
    super(context);
  }

  @Override
  void start() {
    if (!options.isFollow()) {
      stopOffsets.putAll(offsets.ends(TopicAdmin.partitions(topicMonitor.latest())));
    }
    assignNewPartitions();
  }

  @Override
  boolean hasStarted() {
    return true;
  }

  @Override
  void beforePoll() {
    if (options.isFollow() && topicMonitor.latest().partitions().size() > assigned.size()) {
      assignNewPartitions();
    }
  }

  /** Without a group, offsets are kept only in the buffer. */
  @Override
  void commit(Set<Integer> partitions) {}

  @Override
  void close() {
    tasks.runPending();
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }

  @Override
  boolean isAtEnd() {
    return finished.size() == assigned.size();
  }

  @Override
  long stopOffset(TopicPartition partition) {
    return stopOffsets.getOrDefault(partition, Long.MAX_VALUE);
  }

  @Override
  void onFetchedTo(TopicPartition partition, long next) {
    if (next >= stopOffset(partition)) {
      finished.add(partition);
    } else {
      finished.remove(partition);
    }
  }

  private void assignNewPartitions() {
    List<TopicPartition> all = TopicAdmin.partitions(topicMonitor.latest());
    Map<TopicPartition, Long> first =
        firstOffsets(all.stream().filter(each -> !assigned.contains(each)).toList());
    assigned.addAll(all);
    consumer.assign(all);
    moveTo(first);
    subscription.setRole(Role.ACTIVE, numbers(assigned));
  }
}
