package dev.millrace.pipe.run;

import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicSetting;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.pipe.define.Definition;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.BatchRules;
import dev.millrace.record.Message;
import dev.millrace.record.Partitioner;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** Writes to a topic, in one transaction with the position. */
public final class TopicSink implements Sink {
  private static final int BATCH_BYTES = 1 << 20;
  private static final List<TopicSetting> INHERITED =
      List.of(TopicSetting.CLEANUP_POLICY, TopicSetting.MAX_MESSAGE_BYTES);

  private final Job job;
  private final String name;

  public TopicSink(Job job, String name) {
    this.job = job;
    this.name = name;
  }

  @Override
  public void write(Lane lane, List<Item> items, Position next) throws Rejected {
    Topic source =
        job.pipe().from() instanceof Definition.TopicEnd from ? job.findTopic(from.topic()) : null;
    Topic target = findOrCreateLike(source);
    int partitions = target.partitions().size();
    boolean keepsPartition = source != null && source.partitions().size() == partitions;
    store(
        lane,
        target,
        items,
        item -> {
          byte[] key = item.message().key();
          return key == null || keepsPartition
              ? item.partition() % partitions
              : Partitioner.partitionOf(key, partitions);
        },
        lane.stored().at(next));
    lane.moveTo(next);
  }

  static void store(
      Lane lane, Topic topic, List<Item> items, ToIntFunction<Item> placer, Bookmark bookmark)
      throws Rejected {
    BatchRules rules = topic.settings().batchRules();
    int room = Math.min(rules.maxBatchBytes(), BATCH_BYTES) - Batch.HEADER_BYTES;
    int[] roomLeft = new int[topic.partitions().size()];
    Lane.Write[] filling = new Lane.Write[roomLeft.length];
    List<Lane.Write> writes = new ArrayList<>();
    for (Item item : items) {
      int size = item.size();
      check(item.message(), size > room, topic, rules);
      int partition = placer.applyAsInt(item);
      if (size > roomLeft[partition]) {
        filling[partition] = new Lane.Write(topic, partition, new ArrayList<>());
        writes.add(filling[partition]);
        roomLeft[partition] = room;
      }
      filling[partition].messages().add(item.message());
      roomLeft[partition] -= size;
    }
    try {
      lane.commit(bookmark, writes);
    } catch (Refusal refusal) {
      if (!isAboutRecords(refusal.code())) {
        throw refusal;
      }
      lane.abort();
      throw new Rejected(refusal.getMessage());
    }
  }

  private static void check(Message message, boolean isLarge, Topic topic, BatchRules rules)
      throws Rejected {
    if (rules.needsKeys() && message.key() == null) {
      throw new Rejected("It has no key, which the compacted topic " + topic.name() + " needs");
    }
    int size = isLarge ? new BatchBuilder().add(message).size() : 0;
    if (size > rules.maxBatchBytes()) {
      throw new Rejected(
          "It takes %d bytes, and max.message.bytes of %s is %d"
              .formatted(size, topic.name(), rules.maxBatchBytes()));
    }
  }

  private static boolean isAboutRecords(ErrorCode code) {
    return switch (code) {
      case INVALID_RECORD, INVALID_TIMESTAMP, MESSAGE_TOO_LARGE -> true;
      default -> false;
    };
  }

  private Topic findOrCreateLike(@Nullable Topic source) {
    if (source == null) {
      return job.findOrCreate(name, null, Map.of());
    }
    Map<String, String> settings = new HashMap<>(source.settings().overrides());
    settings.keySet().retainAll(INHERITED.stream().map(TopicSetting::key).toList());
    return job.findOrCreate(name, source.partitions().size(), settings);
  }
}
