package dev.millrace.client.internal;

import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import dev.millrace.client.TopicInfo;
import dev.millrace.client.TopicOptions;
import dev.millrace.client.internal.common.ClientErrors;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** The blocking calls behind {@link Topics}, which the command line makes too. */
public final class TopicAdmin {
  public static final Comparator<TopicPartition> IN_ORDER =
      Comparator.comparing(TopicPartition::topic).thenComparing(TopicPartition::partition);

  private static final int MAX_ATTEMPTS = 4;
  private static final long RETRY_BACKOFF_NANOS = 50_000_000;

  private final Admin admin;

  public TopicAdmin(Admin admin) {
    this.admin = admin;
  }

  public List<String> list(boolean withInternal) {
    var names = admin.listTopics(new ListTopicsOptions().listInternal(withInternal)).names();
    return ClientErrors.join(names).stream().sorted().toList();
  }

  public void create(String topic, TopicOptions options) {
    var replicas = Optional.ofNullable(options.getReplicas()).map(Integer::shortValue);
    var wanted = new NewTopic(topic, Optional.ofNullable(options.getPartitions()), replicas);
    ClientErrors.join(admin.createTopics(List.of(wanted.configs(options.getSettings()))).all());
  }

  /** Retries before it gives up, because a node may not have learned of a new topic yet. */
  public TopicDescription find(String topic) {
    return find(topic, new DescribeTopicsOptions());
  }

  /** As {@link #find(String)}, with a timeout other than the client's. */
  public TopicDescription find(String topic, Duration timeout) {
    return find(topic, new DescribeTopicsOptions().timeoutMs((int) timeout.toMillis()));
  }

  private TopicDescription find(String topic, DescribeTopicsOptions options) {
    for (int attempt = 1; ; attempt++) {
      try {
        return await(topic, lookUp(topic, options));
      } catch (MillraceException e) {
        if (e.code() != Code.UNKNOWN_TOPIC || attempt == MAX_ATTEMPTS) {
          throw e;
        }
        LockSupport.parkNanos(RETRY_BACKOFF_NANOS);
      }
    }
  }

  /** In order of name, and without those that are gone. */
  public List<TopicDescription> findAll(Collection<String> topics) {
    List<TopicDescription> found = new ArrayList<>();
    for (var future : new TreeMap<>(admin.describeTopics(topics).topicNameValues()).entrySet()) {
      try {
        found.add(await(future.getKey(), future.getValue()));
      } catch (MillraceException e) {
        if (e.code() != Code.UNKNOWN_TOPIC) {
          throw e;
        }
      }
    }
    return found;
  }

  public TopicInfo describe(String topic) {
    TopicDescription found = find(topic);
    var offsets = new OffsetLookup(admin);
    Map<TopicPartition, Long> starts = offsets.starts(withLeader(List.of(found)));
    Map<TopicPartition, Long> ends = offsets.ends(withLeader(List.of(found)));
    List<TopicInfo.Partition> partitions = new ArrayList<>();
    for (TopicPartitionInfo each : found.partitions()) {
      var id = new TopicPartition(topic, each.partition());
      partitions.add(
          new TopicInfo.Partition(
              each.partition(),
              leader(each),
              ids(each.replicas()),
              ids(each.isr()),
              starts.get(id),
              ends.get(id)));
    }
    return new TopicInfo(topic, id(found), List.copyOf(partitions), settings(topic, false));
  }

  public Map<String, String> settings(String topic, boolean withDefaults) {
    Map<String, String> settings = new TreeMap<>();
    var future =
        admin.describeConfigs(List.of(resource(topic))).values().values().iterator().next();
    for (ConfigEntry entry : await(topic, future).entries()) {
      if (withDefaults || entry.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG) {
        settings.put(entry.name(), Objects.requireNonNullElse(entry.value(), ""));
      }
    }
    return Collections.unmodifiableMap(settings);
  }

  public void grow(String topic, int partitions) {
    await(topic, admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(partitions))).all());
  }

  /** Makes all of the changes or none. */
  public void change(String topic, Map<String, String> set, Collection<String> unset) {
    List<AlterConfigOp> changes = new ArrayList<>();
    set.forEach(
        (name, value) ->
            changes.add(new AlterConfigOp(new ConfigEntry(name, value), AlterConfigOp.OpType.SET)));
    unset.forEach(
        name ->
            changes.add(new AlterConfigOp(new ConfigEntry(name, ""), AlterConfigOp.OpType.DELETE)));
    await(topic, admin.incrementalAlterConfigs(Map.of(resource(topic), changes)).all());
  }

  public void delete(String topic) {
    await(topic, admin.deleteTopics(List.of(topic)).all());
  }

  /** The topic's id, as the HTTP routes show it. */
  static String id(TopicDescription topic) {
    Uuid id = topic.topicId();
    return new UUID(id.getMostSignificantBits(), id.getLeastSignificantBits()).toString();
  }

  public static List<TopicPartition> partitions(TopicDescription topic) {
    return topic.partitions().stream()
        .map(each -> new TopicPartition(topic.name(), each.partition()))
        .toList();
  }

  /** The partitions with these numbers, or all if none is given. */
  public static List<TopicPartition> partitions(TopicDescription topic, List<Integer> numbers) {
    return numbers.isEmpty()
        ? partitions(topic)
        : numbers.stream().distinct().map(number -> partition(topic, number)).toList();
  }

  /** Refuses a number that the topic does not have. */
  static TopicPartition partition(TopicDescription topic, int partition) {
    int count = topic.partitions().size();
    if (partition < 0 || partition >= count) {
      throw noPartition(topic.name(), partition, count);
    }
    return new TopicPartition(topic.name(), partition);
  }

  static MillraceException noPartition(String topic, int partition, int count) {
    return new MillraceException(
        Code.BAD_REQUEST,
        "Topic '" + topic + "' has no partition " + partition + "; its last is " + (count - 1));
  }

  /** The partitions that have a leader. Listing the others' offsets would wait for one. */
  public static List<TopicPartition> withLeader(Collection<TopicDescription> topics) {
    return topics.stream()
        .flatMap(
            topic ->
                topic.partitions().stream()
                    .filter(each -> leader(each) != null)
                    .map(each -> new TopicPartition(topic.name(), each.partition())))
        .toList();
  }

  public static @Nullable Integer leader(TopicPartitionInfo partition) {
    return partition.leader() == null || partition.leader().isEmpty()
        ? null
        : partition.leader().id();
  }

  public static List<Integer> ids(List<Node> nodes) {
    return nodes.stream().map(Node::id).toList();
  }

  /** Does not block. */
  KafkaFuture<TopicDescription> lookUp(String topic, DescribeTopicsOptions options) {
    return admin
        .describeTopics(List.of(topic), options)
        .topicNameValues()
        .values()
        .iterator()
        .next();
  }

  /** Blocks for the result, and puts the topic's name into Kafka's error messages that lack it. */
  private static <T> T await(String topic, KafkaFuture<T> future) {
    try {
      return ClientErrors.join(future, Code.UNKNOWN_TOPIC, ClientErrors.noTopic(topic));
    } catch (MillraceException e) {
      throw Errors.TOPIC_AUTHORIZATION_FAILED.message().equals(e.getMessage())
          ? new MillraceException(
              e.code(), "Not authorized to access topic '" + topic + "'", e.getCause())
          : e;
    }
  }

  private static ConfigResource resource(String topic) {
    return new ConfigResource(ConfigResource.Type.TOPIC, topic);
  }
}
