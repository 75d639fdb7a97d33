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

/** The partitions that a subscription reads, and its place in each. Only its reader calls it. */
abstract sealed class Holding permits Alone, Membership {
  final KafkaConsumer<byte[], byte[]> consumer;
  final TopicWatch watch;
  final Inbox inbox;
  final Errands errands;
  final RecordStream stream;
  final Offsets offsets;
  final SubscribeOptions options;
  final Set<TopicPartition> held = new HashSet<>();
  private boolean paused;

  Holding(Reader.Parts parts) {
    consumer = parts.consumer();
    watch = parts.watch();
    inbox = parts.inbox();
    errands = parts.errands();
    stream = parts.stream();
    options = parts.options();
    offsets = new Offsets(parts.admin());
  }

  static MillraceException notOwner() {
    return new MillraceException(Code.NOT_OWNER, "The partition is not this subscription's");
  }

  static Set<Integer> numbers(Collection<TopicPartition> partitions) {
    return partitions.stream().map(TopicPartition::partition).collect(toSet());
  }

  abstract void begin();

  abstract boolean hasBegun();

  /** Called before each poll. */
  abstract void tend();

  /** Stores what is processed. Throws unless these partitions are still held. */
  abstract void commit(Set<Integer> partitions);

  /** Gives up its partitions, and closes the consumer. */
  abstract void leave();

  /** Whether there is nothing more to fetch, ever. */
  boolean isAtEnd() {
    return false;
  }

  /** The offset at which reading this partition stops. */
  long limit(TopicPartition partition) {
    return Long.MAX_VALUE;
  }

  /** Notes that all before this offset is in the inbox, or has been. */
  void reached(TopicPartition partition, long next) {}

  final void setFetching(boolean wanted) {
    if (!wanted) {
      errands.undisturbed(() -> consumer.pause(held));
    } else if (paused) {
      errands.undisturbed(() -> consumer.resume(held));
    }
    paused = !wanted;
  }

  final void accept(ConsumerRecords<byte[], byte[]> polled) {
    List<Inbox.Step> steps = new ArrayList<>(polled.count());
    for (ConsumerRecord<byte[], byte[]> each : polled) {
      if (each.offset() < limit(new TopicPartition(each.topic(), each.partition()))) {
        steps.add(
            new Inbox.Step(
                each.partition(), each.offset() + 1, new ReadRecord(watch.id(), each), null));
      }
    }
    polled
        .nextOffsets()
        .forEach(
            (partition, position) -> {
              long next = Math.min(position.offset(), limit(partition));
              List<ConsumerRecord<byte[], byte[]>> records = polled.records(partition);
              if (records.isEmpty() || records.get(records.size() - 1).offset() + 1 != next) {
                steps.add(new Inbox.Step(partition.partition(), next, null, null));
              }
              reached(partition, next);
            });
    inbox.add(steps);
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
            throw Offsets.pastTheEnd(partition, offset, end);
          }
          long next = Math.max(offset, start);
          if (next > offset) {
            int number = partition.partition();
            inbox.add(List.of(new Inbox.Step(number, next, null, new Gap(number, offset, next))));
          }
          errands.undisturbed(() -> consumer.seek(partition, next));
          reached(partition, next);
        });
  }

  final void seek(Position position) {
    if (position instanceof Position.Offsets given
        && !numbers(held).containsAll(given.offsets().keySet())) {
      throw notOwner();
    }
    moveTo(offsets.resolve(held, position));
    commit(Set.of());
  }

  final void moveTo(Map<TopicPartition, Long> places) {
    inbox.startAt(Offsets.byNumber(places));
    places.forEach(
        (partition, offset) -> {
          errands.undisturbed(() -> consumer.seek(partition, offset));
          reached(partition, offset);
        });
  }

  /** All of a partition that was added since subscribing is new, so it starts at its earliest. */
  final Map<TopicPartition, Long> firstOffsets(Collection<TopicPartition> partitions) {
    Map<TopicPartition, Long> first =
        offsets.resolve(
            partitions.stream().filter(each -> !watch.wasAdded(each)).toList(), options.getFrom());
    first.putAll(
        offsets.starts(partitions.stream().filter(each -> !first.containsKey(each)).toList()));
    return first;
  }
}
