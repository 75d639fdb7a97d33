package dev.millrace.cli.records;

import static dev.millrace.cli.records.Topics.await;

import dev.millrace.cli.common.Failure;
import dev.millrace.cli.common.ServerOptions;
import dev.millrace.cli.common.Text;
import dev.millrace.cli.input.BadInput;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/** The topic that {@code produce} writes to. One that it has created grows to fit the records. */
final class Target implements AutoCloseable {
  private static final String USUAL_MAX_BYTES = "1048588";

  /** What the topic takes, as far as this user may know. */
  record Rules(int maxBatchBytes, boolean needsKeys) {}

  private final ServerOptions server;
  private final Admin admin;
  private final String topic;
  private final @Nullable Integer wantedPartitions;
  private int partitions;
  private boolean isNew;

  Target(ServerOptions server, String topic, @Nullable Integer wantedPartitions) {
    this.server = server;
    this.topic = topic;
    this.wantedPartitions = wantedPartitions;
    admin = server.admin();
  }

  String name() {
    return topic;
  }

  Map<String, Object> clientProperties() {
    return server.properties();
  }

  /** Finds or creates the topic. */
  Rules open() {
    TopicDescription found = Topics.find(admin, topic, server.options().getTimeout());
    partitions = found == null ? create() : found.partitions().size();
    Config settings = settings(ConfigResource.Type.TOPIC, topic);
    return new Rules(
        Integer.parseInt(value(settings, "max.message.bytes", USUAL_MAX_BYTES)),
        value(settings, "cleanup.policy", "").contains("compact"));
  }

  void makeRoomFor(int partition, long line) {
    if (partition < partitions) {
      return;
    }
    String problem =
        "the record is for partition %d, but %s has %s"
            .formatted(partition, topic, Text.count(partitions, "partition"));
    if (!isNew || wantedPartitions != null || partition == Integer.MAX_VALUE) {
      throw new BadInput(line, problem);
    }
    try {
      await(admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(partition + 1))).all());
      partitions = partition + 1;
    } catch (KafkaException refusal) {
      throw new BadInput(line, problem + " and cannot get more: " + refusal.getMessage());
    }
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
  }

  private int create() {
    if (wantedPartitions == null && !createsOnFirstUse()) {
      throw new Failure(
          "There is no topic %s, and the broker creates none by itself; see 'millrace topic create'"
              .formatted(topic));
    }
    try {
      var wanted = new NewTopic(topic, Optional.ofNullable(wantedPartitions), Optional.empty());
      await(admin.createTopics(List.of(wanted)).all());
      isNew = true;
    } catch (TopicExistsException createdMeanwhile) {
      // It is somebody else's to size.
    }
    TopicDescription found = Topics.find(admin, topic, server.options().getTimeout());
    // Another node may not have heard of it yet.
    return found != null
        ? found.partitions().size()
        : Objects.requireNonNullElse(wantedPartitions, 1);
  }

  private boolean createsOnFirstUse() {
    String node = await(admin.describeCluster().nodes()).iterator().next().idString();
    return Boolean.parseBoolean(
        value(settings(ConfigResource.Type.BROKER, node), "auto.create.topics.enable", "true"));
  }

  /** Writing takes no right to read settings, so they may be empty. */
  private Config settings(ConfigResource.Type type, String name) {
    var resource = new ConfigResource(type, name);
    try {
      return await(admin.describeConfigs(List.of(resource)).all()).values().iterator().next();
    } catch (AuthorizationException | UnknownTopicOrPartitionException unknown) {
      return new Config(List.of());
    }
  }

  private static String value(Config settings, String name, String usual) {
    ConfigEntry entry = settings.get(name);
    return entry == null || entry.value() == null ? usual : entry.value();
  }
}
