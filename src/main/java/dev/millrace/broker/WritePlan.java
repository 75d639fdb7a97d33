package dev.millrace.broker;

import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.partition.KeyedWrite;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.BatchCheck;
import dev.millrace.record.BatchRules;
import dev.millrace.record.Message;
import dev.millrace.record.Partitioner;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * Records sorted into one checked batch for each partition, so that each partition takes all of its
 * share or none. The client did not choose the batches, so the topic's size limit applies to each
 * record instead.
 *
 * @param withinBatches each record's partition, and its offset within that batch
 */
record WritePlan(UUID topicId, Map<Integer, ByteBuf> batches, List<Place> withinBatches) {

  /** Records without a key stay together, in the partition whose turn it is. */
  static WritePlan plain(Topic topic, List<Draft> drafts, long turn, long nowMs) {
    return of(topic, drafts, topic.partitions().size(), turn, BatchBuilder::new, nowMs);
  }

  static WritePlan keyed(
      Topic topic, List<Draft> drafts, long producerId, KeyedWrite write, long nowMs) {
    Supplier<BatchBuilder> builders =
        () -> new BatchBuilder().producer(producerId, write.fingerprint(), write.partitionsThen());
    return of(topic, drafts, write.partitionsThen(), producerId, builders, nowMs);
  }

  List<Place> places(Map<Integer, Long> baseOffsets) {
    return withinBatches.stream()
        .map(
            at ->
                new Place(
                    at.partition(), baseOffsets.getOrDefault(at.partition(), 0L) + at.offset()))
        .toList();
  }

  private static WritePlan of(
      Topic topic,
      List<Draft> drafts,
      int partitions,
      long keylessTurn,
      Supplier<BatchBuilder> newBuilder,
      long nowMs) {
    BatchRules rules = topic.settings().batchRules();
    Map<Integer, BatchBuilder> builders = new HashMap<>();
    List<Place> places = new ArrayList<>();
    for (Draft draft : drafts) {
      if (rules.needsKeys() && draft.key() == null) {
        throw new Refusal(
            ErrorCode.INVALID_RECORD,
            "Record " + places.size() + " has no key, which a compacted topic needs");
      }
      int partition = partitionOf(draft, topic, partitions, keylessTurn);
      BatchBuilder builder = builders.computeIfAbsent(partition, unused -> newBuilder.get());
      int sizeBefore = builder.size();
      long timestamp = Objects.requireNonNullElse(draft.timestamp(), nowMs);
      builder.add(new Message(timestamp, draft.key(), draft.value(), draft.headers()));
      int sizeAlone = Batch.HEADER_BYTES + builder.size() - sizeBefore;
      if (sizeAlone > rules.maxBatchBytes()) {
        throw new Refusal(
            ErrorCode.MESSAGE_TOO_LARGE,
            "Record %d takes %d bytes, and the topic's max.message.bytes is %d"
                .formatted(places.size(), sizeAlone, rules.maxBatchBytes()));
      }
      places.add(new Place(partition, builder.count() - 1));
    }
    BatchRules anySize = rules.withMaxBatchBytes(Integer.MAX_VALUE);
    Map<Integer, ByteBuf> batches = new HashMap<>();
    builders.forEach(
        (partition, builder) ->
            batches.put(partition, BatchCheck.admit(builder.build(), anySize, nowMs)));
    return new WritePlan(topic.id(), batches, places);
  }

  private static int partitionOf(Draft draft, Topic topic, int partitions, long keylessTurn) {
    Integer given = draft.partition();
    if (given == null) {
      byte[] key = draft.key();
      return key == null
          ? Math.floorMod(keylessTurn, partitions)
          : Partitioner.partitionOf(key, partitions);
    }
    if (!topic.has(given)) {
      throw new Refusal(
          ErrorCode.INVALID_REQUEST, "Topic " + topic.name() + " has no partition " + given);
    }
    return given;
  }
}
