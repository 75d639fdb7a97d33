package dev.millrace.broker.produce;

import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.api.IdempotencyKeyWrite;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.BatchRules;
import dev.millrace.record.BatchValidator;
import dev.millrace.record.InvalidRecordsException;
import dev.millrace.record.KeyPartitioner;
import dev.millrace.record.ProduceRecord;
import dev.millrace.record.RecordContents;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * Records sorted into one validated batch for each partition, so that each partition stores all of
 * its records or none. The client did not choose the batches, so the topic's size limit applies to
 * each record instead.
 *
 * @param records those of each batch
 * @param relativeOffsets each record's partition, and its offset within that partition's batch
 */
record PartitionedBatches(
    UUID topicId,
    Map<Integer, ByteBuf> batches,
    Map<Integer, List<ProduceRecord>> records,
    List<PartitionOffset> relativeOffsets) {

  /** Records without a key stay together, in a partition that is chosen round-robin. */
  static PartitionedBatches withoutKey(
      Topic topic, List<ProduceRecord> records, long keylessPartition, long nowMs) {
    return of(
        topic, records, topic.partitions().size(), keylessPartition, BatchBuilder::new, nowMs);
  }

  static PartitionedBatches withKey(
      Topic topic,
      List<ProduceRecord> records,
      long producerId,
      IdempotencyKeyWrite write,
      int partitionCount,
      long nowMs) {
    Supplier<BatchBuilder> builders =
        () -> new BatchBuilder().producer(producerId, write.epoch(), write.sequence());
    return of(topic, records, partitionCount, producerId, builders, nowMs);
  }

  List<PartitionOffset> offsets(Map<Integer, Long> baseOffsets) {
    return relativeOffsets.stream()
        .map(
            at ->
                new PartitionOffset(
                    at.partition(), baseOffsets.getOrDefault(at.partition(), 0L) + at.offset()))
        .toList();
  }

  private static PartitionedBatches of(
      Topic topic,
      List<ProduceRecord> records,
      int partitions,
      long keylessPartition,
      Supplier<BatchBuilder> newBuilder,
      long nowMs) {
    BatchRules rules = topic.settings().batchRules();
    Map<Integer, BatchBuilder> builders = new HashMap<>();
    Map<Integer, List<ProduceRecord>> byPartition = new HashMap<>();
    List<PartitionOffset> offsets = new ArrayList<>();
    for (ProduceRecord record : records) {
      if (rules.needsKeys() && record.key() == null) {
        throw new BrokerException(
            ErrorCode.INVALID_RECORD,
            "Record " + offsets.size() + " has no key, which a compacted topic needs");
      }
      int partition = partitionOf(record, topic, partitions, keylessPartition);
      BatchBuilder builder = builders.computeIfAbsent(partition, unused -> newBuilder.get());
      int sizeBefore = builder.size();
      long timestamp = Objects.requireNonNullElse(record.timestamp(), nowMs);
      builder.add(new RecordContents(timestamp, record.key(), record.value(), record.headers()));
      int sizeAlone = Batch.HEADER_BYTES + builder.size() - sizeBefore;
      if (sizeAlone > rules.maxBatchBytes()) {
        throw new BrokerException(
            ErrorCode.MESSAGE_TOO_LARGE,
            "Record %d takes %d bytes, and the topic's max.message.bytes is %d"
                .formatted(offsets.size(), sizeAlone, rules.maxBatchBytes()));
      }
      byPartition.computeIfAbsent(partition, unused -> new ArrayList<>()).add(record);
      offsets.add(new PartitionOffset(partition, builder.count() - 1));
    }
    BatchRules anySize = rules.withMaxBatchBytes(Integer.MAX_VALUE);
    Map<Integer, ByteBuf> batches = new HashMap<>();
    builders.forEach(
        (partition, builder) -> {
          try {
            batches.put(partition, BatchValidator.validate(builder.build(), anySize, nowMs));
          } catch (InvalidRecordsException invalid) {
            throw invalid.renumbered(
                offsets.indexOf(new PartitionOffset(partition, invalid.namedIndex())));
          }
        });
    return new PartitionedBatches(topic.id(), batches, byPartition, offsets);
  }

  private static int partitionOf(
      ProduceRecord record, Topic topic, int partitions, long keylessPartition) {
    Integer given = record.partition();
    if (given == null) {
      byte[] key = record.key();
      return key == null
          ? Math.floorMod(keylessPartition, partitions)
          : KeyPartitioner.partitionOf(key, partitions);
    }
    if (!topic.has(given)) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST, "Topic " + topic.name() + " has no partition " + given);
    }
    return given;
  }
}
