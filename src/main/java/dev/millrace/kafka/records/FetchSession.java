package dev.millrace.kafka.records;

import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchRequestData.ForgottenTopic;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.jspecify.annotations.Nullable;

/**
 * An incremental fetch session (KIP-227): a consumer's partitions, so that requests and responses
 * need carry only what changes. A fetch outside any session uses a temporary one.
 */
final class FetchSession {
  static final int NO_ID = 0;

  record Key(TopicRef topic, int partition) {}

  /** One partition: its last request, and the offsets last sent for it. */
  static final class CachedPartition {
    private final Key key;
    private FetchPartition requested;
    private @Nullable String lastKnownName;
    private long sentHighWatermark = -1;
    private long sentLastStableOffset = -1;
    private long sentLogStartOffset = -1;

    CachedPartition(Key key, FetchPartition requested) {
      this.key = key;
      this.requested = requested;
    }

    Key key() {
      return key;
    }

    FetchPartition requested() {
      return requested;
    }

    /**
     * A topic that was deleted during the session gets another error than an id that was never
     * known.
     */
    Topic resolve(Metadata metadata) {
      if (lastKnownName == null) {
        Topic topic = key.topic().resolve(metadata);
        lastKnownName = topic.name();
        return topic;
      }
      Topic topic = metadata.require(lastKnownName);
      if (key.topic().isById() && !topic.id().equals(KafkaTypes.fromKafka(key.topic().id()))) {
        throw new BrokerException(
            ErrorCode.INCONSISTENT_TOPIC_ID, topic.name() + " was created anew");
      }
      return topic;
    }
  }

  private final Map<Key, CachedPartition> entries = new LinkedHashMap<>();
  private final String user;
  private final boolean usesTopicIds;
  private int id = NO_ID;
  private int nextEpoch;
  private long lastUsedMs;

  FetchSession(String user, boolean usesTopicIds) {
    this.user = user;
    this.usesTopicIds = usesTopicIds;
  }

  String user() {
    return user;
  }

  int id() {
    return id;
  }

  void setId(int id) {
    this.id = id;
  }

  int nextEpoch() {
    return nextEpoch;
  }

  long lastUsedMs() {
    return lastUsedMs;
  }

  boolean usesTopicIds() {
    return usesTopicIds;
  }

  int size() {
    return entries.size();
  }

  List<CachedPartition> entries() {
    return List.copyOf(entries.values());
  }

  void update(FetchRequestData request, long nowMs) {
    lastUsedMs = nowMs;
    nextEpoch = nextEpoch == Integer.MAX_VALUE ? 1 : nextEpoch + 1;
    for (FetchTopic topic : request.topics()) {
      TopicRef ref = usesTopicIds ? TopicRef.byId(topic.topicId()) : TopicRef.byName(topic.topic());
      for (FetchPartition partition : topic.partitions()) {
        entries.computeIfAbsent(
                    new Key(ref, partition.partition()), key -> new CachedPartition(key, partition))
                .requested =
            partition;
      }
    }
    for (ForgottenTopic topic : request.forgottenTopicsData()) {
      TopicRef ref = usesTopicIds ? TopicRef.byId(topic.topicId()) : TopicRef.byName(topic.topic());
      topic.partitions().forEach(partition -> entries.remove(new Key(ref, partition)));
    }
  }

  /** Records the partition's response, and returns whether an incremental fetch must include it. */
  boolean updateSent(CachedPartition cached, PartitionData response) {
    boolean hasRecords = response.records().sizeInBytes() > 0;
    boolean changed =
        hasRecords
            || response.errorCode() != 0
            || response.highWatermark() != cached.sentHighWatermark
            || response.lastStableOffset() != cached.sentLastStableOffset
            || response.logStartOffset() != cached.sentLogStartOffset;
    cached.sentHighWatermark = response.highWatermark();
    cached.sentLastStableOffset = response.lastStableOffset();
    cached.sentLogStartOffset = response.logStartOffset();
    // Moved to the end, so that under a tight limit every partition gets its turn.
    if (hasRecords && entries.remove(cached.key, cached)) {
      entries.put(cached.key, cached);
    }
    return changed;
  }
}
