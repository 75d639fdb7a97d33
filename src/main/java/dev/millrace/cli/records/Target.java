package dev.millrace.cli.records;

import dev.millrace.cli.common.Failure;
import dev.millrace.cli.common.ServerOptions;
import dev.millrace.cli.common.Text;
import dev.millrace.cli.input.BadInput;
import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import dev.millrace.client.TopicOptions;
import dev.millrace.client.internal.Failures;
import dev.millrace.client.internal.TopicAdmin;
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

/** The topic that {@code produce} writes to. One that it has created grows to fit the records. */
final class Target implements AutoCloseable {
  private static final String USUAL_MAX_BYTES = "1048588";

  /** What the topic takes, as far as this user may know. */
  record Rules(int maxBatchBytes, boolean needsKeys) {}

  private final ServerOptions server;
  private final Admin admin;
  private final TopicAdmin topics;
  private final String topic;
  private final @Nullable Integer wantedPartitions;
  private int partitions;
  private boolean isNew;

  Target(ServerOptions server, String topic, @Nullable Integer wantedPartitions) {
    this.server = server;
    this.topic = topic;
    this.wantedPartitions = wantedPartitions;
    admin = server.admin();
    topics = new TopicAdmin(admin);
  }

  String name() {
    return topic;
  }

  Map<String, Object> clientProperties() {
    return server.properties();
  }

  /** Finds or creates the topic. */
  Rules open() {
    partitions = countPartitions().orElseGet(this::create);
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
      topics.grow(topic, partition + 1);
      partitions = partition + 1;
    } catch (MillraceException refusal) {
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
    var options = new TopicOptions();
    Optional.ofNullable(wantedPartitions).ifPresent(options::setPartitions);
    try {
      topics.create(topic, options);
      isNew = true;
    } catch (MillraceException e) {
      // One that was created meanwhile is somebody else's to size.
      if (e.code() != Code.TOPIC_EXISTS) {
        throw e;
      }
    }
    // Another node may not have heard of it yet.
    return countPartitions().orElse(Objects.requireNonNullElse(wantedPartitions, 1));
  }

  private Optional<Integer> countPartitions() {
    return topics.findAll(List.of(topic)).stream()
        .findAny()
        .map(found -> found.partitions().size());
  }

  private boolean createsOnFirstUse() {
    String node = Failures.join(admin.describeCluster().nodes()).iterator().next().idString();
    return Boolean.parseBoolean(
        value(settings(ConfigResource.Type.BROKER, node), "auto.create.topics.enable", "true"));
  }

  /** Writing takes no right to read settings, so they may be empty. */
  private Config settings(ConfigResource.Type type, String name) {
    var resource = new ConfigResource(type, name);
    try {
      return Failures.join(admin.describeConfigs(List.of(resource)).all())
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

  private static String value(Config settings, String name, String usual) {
    ConfigEntry entry = settings.get(name);
    return entry == null || entry.value() == null ? usual : entry.value();
  }
}
