package dev.millrace.client.internal;

import static java.util.stream.Collectors.toSet;

import dev.millrace.client.Gap;
import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import dev.millrace.client.Position;
import dev.millrace.client.SubscribeOptions;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/**
 * The partitions that a subscription reads, and its position in each. Only its poller's thread
 * calls it.
 */
abstract sealed class PartitionAssignment permits ManualAssignment, GroupAssignment {
  final KafkaConsumer<byte[], byte[]> consumer;
  final TopicMonitor topicMonitor;
  final RecordBuffer buffer;
  final ConsumerTaskQueue tasks;
  final DefaultSubscription subscription;
  final OffsetLookup offsets;
  final SubscribeOptions options;
  final Set<TopicPartition> assigned = new HashSet<>();
  private boolean paused;

  PartitionAssignment(SubscriptionPoller.Context context) {
    consumer = context.consumer();
    topicMonitor = context.topicMonitor();
    buffer = context.buffer();
    tasks = context.tasks();
    subscription = context.subscription();
    options = context.options();
    offsets = new OffsetLookup(context.admin());
  }

  static MillraceException notOwner() {
    return new MillraceException(Code.NOT_OWNER, "The partition is not this subscription's");
  }

  static Set<Integer> numbers(Collection<TopicPartition> partitions) {
    return partitions.stream().map(TopicPartition::partition).collect(toSet());
  }

  abstract void start();

  abstract boolean hasStarted();

  abstract void beforePoll();

  /** Commits the processed offsets. Throws unless these partitions are still assigned. */
  abstract void commit(Set<Integer> partitions);

  /** Gives up its partitions, and closes the consumer. */
  abstract void close();

  /** Whether there is nothing more to fetch, ever. */
  boolean isAtEnd() {
    return false;
  }

  /** The offset at which reading this partition stops. */
  long stopOffset(TopicPartition partition) {
    return Long.MAX_VALUE;
  }

  /** Notes that every record before this offset is in the buffer, or has been. */
  void onFetchedTo(TopicPartition partition, long next) {}

  final void setFetching(boolean wanted) {
    if (!wanted) {
      tasks.runIgnoringWakeup(() -> consumer.pause(assigned));
    } else if (paused) {
      tasks.runIgnoringWakeup(() -> consumer.resume(assigned));
    }
    paused = !wanted;
  }

  final void accept(ConsumerRecords<byte[], byte[]> polled) {
    List<RecordBuffer.Step> steps = new ArrayList<>(polled.count());
    for (ConsumerRecord<byte[], byte[]> each : polled) {
      if (each.offset() < stopOffset(new TopicPartition(each.topic(), each.partition()))) {
        steps.add(
            new RecordBuffer.Step(
                each.partition(),
                each.offset() + 1,
                new ConsumedRecord(topicMonitor.id(), each),
                null));
      }
    }
    polled
        .nextOffsets()
        .forEach(
            (partition, position) -> {
              long next = Math.min(position.offset(), stopOffset(partition));
              List<ConsumerRecord<byte[], byte[]>> records = polled.records(partition);
              if (records.isEmpty() || records.get(records.size() - 1).offset() + 1 != next) {
                steps.add(new RecordBuffer.Step(partition.partition(), next, null, null));
              }
              onFetchedTo(partition, next);
            });
    buffer.add(steps);
  }

  /** Goes on after records that were deleted. An offset past the end is a failure. */
  final void skipGaps(Map<TopicPartition, Long> outOfRange) {
    Map<TopicPartition, Long> starts = offsets.starts(outOfRange.keySet());
    Map<TopicPartition, Long> ends = offsets.ends(outOfRange.keySet());
    outOfRange.forEach(
        (partition, offset) -> {
          long start = starts.getOrDefault(partition, offset);
          long end = ends.getOrDefault(partition, offset);
          if (offset > end) {
            throw OffsetLookup.pastTheEnd(partition, offset, end);
          }
          long next = Math.max(offset, start);
          if (next > offset) {
            int number = partition.partition();
            buffer.add(
                List.of(new RecordBuffer.Step(number, next, null, new Gap(number, offset, next))));
          }
          tasks.runIgnoringWakeup(() -> consumer.seek(partition, next));
          onFetchedTo(partition, next);
        });
  }

  final void seek(Position position) {
    if (position instanceof Position.Offsets given
        && !numbers(assigned).containsAll(given.offsets().keySet())) {
      throw notOwner();
    }
    moveTo(offsets.resolve(assigned, position));
    commit(Set.of());
  }

  final void moveTo(Map<TopicPartition, Long> positions) {
    buffer.startAt(OffsetLookup.byNumber(positions));
    positions.forEach(
        (partition, offset) -> {
          tasks.runIgnoringWakeup(() -> consumer.seek(partition, offset));
          onFetchedTo(partition, offset);
        });
  }

  /** All of a partition that was added since subscribing is new, so it starts at its earliest. */
  final Map<TopicPartition, Long> firstOffsets(Collection<TopicPartition> partitions) {
    Map<TopicPartition, Long> first =
        offsets.resolve(
            partitions.stream().filter(each -> !topicMonitor.wasAdded(each)).toList(),
            options.getFrom());
    first.putAll(
        offsets.starts(partitions.stream().filter(each -> !first.containsKey(each)).toList()));
    return first;
  }
}
