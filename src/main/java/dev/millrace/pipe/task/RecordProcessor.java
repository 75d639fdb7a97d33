package dev.millrace.pipe.task;

import dev.millrace.broker.pipe.PipeReport.Counts;
import dev.millrace.pipe.definition.PipeDefinition;
import dev.millrace.pipe.keyed.KeyedDelivery;
import dev.millrace.pipe.keyed.KeyedResend;
import dev.millrace.pipe.runtime.AssignedPartition;
import dev.millrace.pipe.runtime.Delivery;
import dev.millrace.pipe.runtime.DeliveryPlanner;
import dev.millrace.pipe.runtime.PipeRecord;
import dev.millrace.pipe.runtime.PipeSink;
import dev.millrace.pipe.runtime.PipeSource;
import dev.millrace.pipe.runtime.RecordRejectedException;
import dev.millrace.pipe.runtime.RecordTransform;
import dev.millrace.pipe.runtime.SourcePosition;
import dev.millrace.pipe.runtime.StoredPosition;
import dev.millrace.pipe.runtime.TaskContext;
import dev.millrace.pipe.runtime.TaskFailedException;
import dev.millrace.pipe.topic.DeadLetterDeduplicator;
import dev.millrace.pipe.topic.DeadLetters;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Passes polled records through the filter and the map to the sink, in order. A batch that the sink
 * rejects is halved until the bad record is isolated.
 */
final class RecordProcessor implements PipeSource.Receiver {
  /** The most dead letters marked in a stored position, which must fit in an offset's metadata. */
  private static final int MAX_MARKED = 100;

  /** {@code filtered} counts the records that the filter dropped just before this one. */
  private record Transformed(PipeRecord read, List<PipeRecord> writes, int filtered) {}

  private final TaskContext context;
  private final DeliveryPlanner planner;
  private final @Nullable DeadLetterDeduplicator deduplicator;
  private final PipeSink sink;

  RecordProcessor(TaskContext context, RecordTransform transform, PipeSink sink) {
    this.context = context;
    this.sink = sink;
    String deadLetters = context.pipe().deadLetters();
    boolean inserts =
        context.pipe().to() instanceof PipeDefinition.ToTable table && !table.upsert();
    deduplicator =
        inserts && deadLetters != null
            ? new DeadLetterDeduplicator(context, sink, deadLetters)
            : null;
    planner =
        context.isResending()
            ? new KeyedResend(context, transform, sink)
            : new KeyedDelivery(context, transform, sink);
  }

  long poll(PipeSource source, List<AssignedPartition> partitions) throws Exception {
    return deduplicator == null
        ? planner.poll(source, partitions, this)
        : deduplicator.poll(source, partitions, this);
  }

  @Override
  public void accept(AssignedPartition partition, List<PipeRecord> records, SourcePosition next)
      throws Exception {
    context.schemas().forget();
    planner.deliver(
        partition, records, next, deliveries -> write(partition, records, deliveries, next));
  }

  private void write(
      AssignedPartition partition,
      List<PipeRecord> records,
      IntFunction<Delivery> deliveries,
      SourcePosition next)
      throws Exception {
    List<Transformed> batch = new ArrayList<>();
    int filtered = 0;
    var growth = new MapGrowth(context.memory());
    for (int index = 0; index < records.size(); index++) {
      PipeRecord record = records.get(index);
      if (partition.stored().deadLettered().contains(record.nextPosition().offset() - 1)) {
        // The task failed after storing this dead letter and before moving on. Resending delivers
        // the record.
        continue;
      }
      Delivery delivery = deliveries.apply(index);
      RecordRejectedException rejected = delivery.error();
      if (rejected != null) {
        if (!send(partition, batch)
            || !handleRejected(partition, record, filtered, rejected)
            || mustYield()) {
          return;
        }
        batch.clear();
        growth.release();
        filtered = 0;
        continue;
      }
      if (delivery.writes().isEmpty()) {
        filtered++;
        continue;
      }
      if (batch.size() == sink.maxBatchSize(partition)
          || !growth.tryAdd(record, delivery.writes())) {
        if (!send(partition, batch) || (!batch.isEmpty() && mustYield())) {
          return;
        }
        batch.clear();
        growth.release();
        growth.add(record, delivery.writes());
      }
      batch.add(new Transformed(record, delivery.writes(), filtered));
      filtered = 0;
    }
    send(partition, batch, next, filtered);
    growth.release();
  }

  /** A topic's records can be read again in the next turn. */
  private boolean mustYield() {
    return context.pipe().from() instanceof PipeDefinition.TopicEnd && context.calls().mustYield();
  }

  private boolean send(AssignedPartition partition, List<Transformed> batch) throws Exception {
    return batch.isEmpty()
        || send(partition, batch, batch.get(batch.size() - 1).read().nextPosition(), 0);
  }

  /**
   * False if the task must stop, or has lost the partition.
   *
   * @param filteredAfter the records that the filter dropped after the batch's last
   */
  private boolean send(
      AssignedPartition partition, List<Transformed> batch, SourcePosition next, int filteredAfter)
      throws Exception {
    if (batch.isEmpty() && next.equals(partition.position())) {
      return true;
    }
    if (!canContinue(partition)) {
      return false;
    }
    List<PipeRecord> writes = new ArrayList<>(batch.size());
    batch.forEach(each -> each.writes().forEach(writes::add));
    try {
      partition
          .counts()
          .count(
              upTo -> countsOf(batch, upTo, upTo.equals(next) ? filteredAfter : 0),
              next,
              () -> sink.write(partition, writes, next));
      return true;
    } catch (RecordRejectedException rejected) {
      if (batch.isEmpty()) {
        throw rejected;
      }
      if (batch.size() == 1) {
        return handleRejected(partition, batch.get(0).read(), batch.get(0).filtered(), rejected)
            && send(partition, List.of(), next, filteredAfter);
      }
      int half = batch.size() / 2;
      return send(partition, batch.subList(0, half))
          && send(partition, batch.subList(half, batch.size()), next, filteredAfter);
    }
  }

  private static Counts countsOf(List<Transformed> batch, SourcePosition upTo, int filteredAfter) {
    long delivered = 0;
    long filtered = filteredAfter;
    for (Transformed each : batch) {
      if (each.read().nextPosition().offset() <= upTo.offset()) {
        delivered++;
        filtered += each.filtered();
      }
    }
    return new Counts(delivered, filtered, 0, 0);
  }

  private boolean handleRejected(
      AssignedPartition partition, PipeRecord record, int filtered, RecordRejectedException error)
      throws Exception {
    if (!canContinue(partition)) {
      return false;
    }
    String description =
        context.pipe().from() instanceof PipeDefinition.FromTable
                && !record.nextPosition().cursor().isEmpty()
            ? "The row with id " + record.nextPosition().cursor().get(0)
            : "The record at offset %d of partition %d"
                .formatted(record.offset(), record.partition());
    String topic = context.pipe().deadLetters();
    if (topic == null) {
      throw TaskFailedException.undeliverable(description, error);
    }
    try {
      storeDeadLetter(partition, record, filtered, topic, String.valueOf(error.getMessage()));
    } catch (RecordRejectedException deadLetterError) {
      throw TaskFailedException.noDeadLetter(description, error, deadLetterError);
    }
    context.status().recordError(description + " went to " + topic + ". " + error.getMessage());
    return send(partition, List.of(), record.nextPosition(), sink.ownsPosition() ? filtered : 0);
  }

  /**
   * The dead letter's transaction advances the position or, where only the sink may do that, marks
   * the record.
   */
  private void storeDeadLetter(
      AssignedPartition partition, PipeRecord record, int filtered, String topic, String cause)
      throws Exception {
    if (!sink.ownsPosition()) {
      StoredPosition after = partition.stored().at(record.nextPosition());
      partition
          .counts()
          .count(
              new Counts(0, filtered, 1, 0),
              () -> DeadLetters.store(context, topic, partition, record, cause, after));
      partition.moveTo(record.nextPosition());
      return;
    }
    if (partition.stored().deadLettered().size() >= MAX_MARKED) {
      sink.flush(partition, true);
    }
    StoredPosition marked = partition.stored().withDeadLettered(record.nextPosition().offset() - 1);
    partition
        .counts()
        .count(
            new Counts(0, 0, 1, 0),
            () -> DeadLetters.store(context, topic, partition, record, cause, marked));
  }

  private boolean canContinue(AssignedPartition partition) {
    TaskContext.authorize(context.calls().broker().authorizer(), context.owner(), context.pipe());
    return partition.isAssigned() && !context.calls().isStopping();
  }
}
