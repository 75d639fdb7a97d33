package dev.millrace.cli.produce;

import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.ServerOptions;
import dev.millrace.cli.common.TextFormat;
import dev.millrace.cli.input.InvalidInputException;
import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import dev.millrace.client.TopicOptions;
import dev.millrace.client.internal.TopicAdmin;
import dev.millrace.client.internal.common.ClientErrors;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;
import org.jspecify.annotations.Nullable;

/**
 * The topic that {@code produce} writes to. If the command created it, partitions are added as
 * records name them.
 */
final class TargetTopic implements AutoCloseable {
  private static final String DEFAULT_MAX_BYTES = "1048588";

  /** What the topic accepts, as far as this user may read its settings. */
  record Limits(int maxBatchBytes, boolean needsKeys) {}

  private final ServerOptions server;
  private final Admin admin;
  private final TopicAdmin topics;
  private final String topic;
  private final @Nullable Integer wantedPartitions;
  private int partitions;
  private boolean isNew;

  TargetTopic(ServerOptions server, String topic, @Nullable Integer wantedPartitions) {
    this.server = server;
    this.topic = topic;
    this.wantedPartitions = wantedPartitions;
    admin = server.admin();
    topics = new TopicAdmin(admin);
  }

  String name() {
    return topic;
  }

  int partitions() {
    return partitions;
  }

  Map<String, Object> clientProperties() {
    return server.properties();
  }

  /** Finds or creates the topic. */
  Limits open() {
    partitions = countPartitions().orElseGet(this::create);
    Config settings = settings(ConfigResource.Type.TOPIC, topic);
    return new Limits(
        Integer.parseInt(value(settings, "max.message.bytes", DEFAULT_MAX_BYTES)),
        value(settings, "cleanup.policy", "").contains("compact"));
  }

  void ensurePartition(int partition, long line) {
    if (partition < partitions) {
      return;
    }
    String problem =
        "the record is for partition %d, but %s has %s"
            .formatted(partition, topic, TextFormat.count(partitions, "partition"));
    if (!isNew || wantedPartitions != null || partition == Integer.MAX_VALUE) {
      throw new InvalidInputException(line, problem);
    }
    try {
      topics.grow(topic, partition + 1);
      partitions = partition + 1;
    } catch (MillraceException error) {
      throw new InvalidInputException(
          line, problem + " and cannot get more: " + error.getMessage());
    }
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
  }

  private int create() {
    if (wantedPartitions == null && !autoCreatesTopics()) {
      throw new CommandException(
          "There is no topic %s, and the broker creates none by itself; see 'millrace topic create'"
              .formatted(topic));
    }
    var options = new TopicOptions();
    Optional.ofNullable(wantedPartitions).ifPresent(options::setPartitions);
    try {
      topics.create(topic, options);
      isNew = true;
    } catch (MillraceException e) {
      // Somebody else created the topic meanwhile, so its partition count is left alone.
      if (e.code() != Code.TOPIC_EXISTS) {
        throw e;
      }
    }
    // The node that responds may not have the new topic in its metadata yet.
    return countPartitions().orElse(Objects.requireNonNullElse(wantedPartitions, 1));
  }

  private Optional<Integer> countPartitions() {
    return topics.findAll(List.of(topic)).stream()
        .findAny()
        .map(found -> found.partitions().size());
  }

  private boolean autoCreatesTopics() {
    String node = ClientErrors.join(admin.describeCluster().nodes()).iterator().next().idString();
    return Boolean.parseBoolean(
        value(settings(ConfigResource.Type.BROKER, node), "auto.create.topics.enable", "true"));
  }

  /** A user who may write need not be allowed to describe configs, so the result may be empty. */
  private Config settings(ConfigResource.Type type, String name) {
    var resource = new ConfigResource(type, name);
    try {
      return ClientErrors.join(admin.describeConfigs(List.of(resource)).all())
          .values()
          .iterator()
          .next();
    } catch (MillraceException e) {
      if (e.code() != Code.FORBIDDEN && e.code() != Code.UNKNOWN_TOPIC) {
        throw e;
      }
      return new Config(List.of());
    }
  }

  private static String value(Config settings, String name, String defaultValue) {
    ConfigEntry entry = settings.get(name);
    return entry == null || entry.value() == null ? defaultValue : entry.value();
  }
}
