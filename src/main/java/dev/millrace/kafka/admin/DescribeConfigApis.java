package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.settings.TopicSetting;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData.DescribeConfigsResource;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResourceResult;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResult;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsSynonym;
import org.apache.kafka.common.message.ListConfigResourcesRequestData;
import org.apache.kafka.common.message.ListConfigResourcesResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.DescribeConfigsResponse.ConfigSource;
import org.apache.kafka.common.requests.DescribeConfigsResponse.ConfigType;

/** DescribeConfigs and ListConfigResources. */
final class DescribeConfigApis {
  private static final byte TOPIC = ConfigResource.Type.TOPIC.id();
  private static final byte BROKER = ConfigResource.Type.BROKER.id();

  private final Broker broker;
  private final Config config;

  DescribeConfigApis(Broker broker, Config config) {
    this.broker = broker;
    this.config = config;
  }

  static ConfigSource sourceOf(Topic topic, TopicSetting setting) {
    boolean isSet = topic.settings().overrides().containsKey(setting.key());
    return isSet ? ConfigSource.TOPIC_CONFIG : ConfigSource.DEFAULT_CONFIG;
  }

  Future<DescribeConfigsResponseData> describe(
      RequestContext context, DescribeConfigsRequestData request) {
    var response = new DescribeConfigsResponseData();
    var outcomes = new ResponseParts();
    for (DescribeConfigsResource requested : request.resources().stream().distinct().toList()) {
      var result = new DescribeConfigsResult();
      response
          .results()
          .add(
              result
                  .setResourceType(requested.resourceType())
                  .setResourceName(requested.resourceName()));
      List<String> keys = requested.configurationKeys();
      outcomes.add(
          () -> entries(context, requested, request.includeSynonyms()),
          found -> {
            result
                .setErrorCode(KafkaTypes.code(found.cause()))
                .setErrorMessage(KafkaTypes.message(found.cause()));
            if (found.succeeded()) {
              result.setConfigs(
                  found.result().stream()
                      .filter(
                          entry -> keys == null || keys.isEmpty() || keys.contains(entry.name()))
                      .toList());
            }
          });
    }
    return outcomes.whenComplete(response);
  }

  /** Version 0 lists only client metrics, of which there are none. */
  Future<ListConfigResourcesResponseData> list(
      RequestContext context, ListConfigResourcesRequestData request) {
    return broker
        .nodes()
        .withMetadata(
            context.principal(),
            Operation.DESCRIBE_CONFIGS,
            metadata -> list(context, request, metadata))
        .otherwise(why -> new ListConfigResourcesResponseData().setErrorCode(KafkaTypes.code(why)));
  }

  private Future<ListConfigResourcesResponseData> list(
      RequestContext context, ListConfigResourcesRequestData request, Metadata metadata) {
    var response = new ListConfigResourcesResponseData();
    if (request.resourceTypes().stream()
        .anyMatch(type -> ConfigResource.Type.forId(type) == ConfigResource.Type.UNKNOWN)) {
      return Future.succeededFuture(response.setErrorCode(Errors.UNSUPPORTED_VERSION.code()));
    }
    boolean all = context.version() > 0 && request.resourceTypes().isEmpty();
    if (all || request.resourceTypes().contains(TOPIC)) {
      for (Topic topic : metadata.topics()) {
        response.configResources().add(resource(TOPIC, topic.name()));
      }
    }
    if (all || request.resourceTypes().contains(BROKER)) {
      response.configResources().add(resource(BROKER, String.valueOf(broker.node())));
    }
    return Future.succeededFuture(response);
  }

  private Future<List<DescribeConfigsResourceResult>> entries(
      RequestContext context, DescribeConfigsResource requested, boolean withSynonyms) {
    String name = requested.resourceName();
    if (requested.resourceType() == TOPIC) {
      Topic topic =
          broker.topics().requireByName(context.principal(), Operation.DESCRIBE_CONFIGS, name);
      return Future.succeededFuture(
          Arrays.stream(TopicSetting.values()).map(s -> entry(topic, s, withSynonyms)).toList());
    }
    if (PipeConfigs.names(requested.resourceType(), name)) {
      return PipeConfigs.describe(broker, context.principal(), name)
          .map(
              parts ->
                  parts.entrySet().stream()
                      .map(it -> fixed(it.getKey(), it.getValue(), ConfigType.STRING))
                      .toList());
    }
    if (requested.resourceType() != BROKER) {
      throw new BrokerException(ErrorCode.INVALID_REQUEST, "Only topics and brokers have settings");
    }
    Metadata metadata = broker.nodes().metadata(context.principal(), Operation.DESCRIBE_CONFIGS);
    if (!name.isEmpty() && !name.equals(String.valueOf(broker.node()))) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST, "This is node " + broker.node() + ", not " + name);
    }
    // The empty name asks for dynamic cluster-wide defaults, and there are none.
    return Future.succeededFuture(name.isEmpty() ? List.of() : nodeEntries(metadata));
  }

  private static DescribeConfigsResourceResult entry(
      Topic topic, TopicSetting setting, boolean withSynonyms) {
    String value = topic.valueOf(setting);
    ConfigSource source = sourceOf(topic, setting);
    var entry = entry(setting.key(), value, ConfigType.valueOf(setting.type().name()), source);
    if (withSynonyms) {
      entry
          .synonyms()
          .add(
              new DescribeConfigsSynonym()
                  .setName(setting.key())
                  .setValue(value)
                  .setSource(source.id()));
    }
    return entry;
  }

  /** The node settings that tools look for, under Kafka's names. */
  private List<DescribeConfigsResourceResult> nodeEntries(Metadata metadata) {
    int replicas = metadata.defaultReplicas(config.nodeCount());
    return List.of(
        fixed(
            "auto.create.topics.enable",
            config.get(Settings.TOPICS_AUTO_CREATE),
            ConfigType.BOOLEAN),
        fixed("broker.id", broker.node(), ConfigType.INT),
        fixed("connections.max.idle.ms", config.get(Settings.TCP_IDLE_TIMEOUT_MS), ConfigType.LONG),
        fixed("default.replication.factor", replicas, ConfigType.INT),
        fixed("delete.topic.enable", true, ConfigType.BOOLEAN),
        fixed("log.cleanup.policy", TopicSetting.CLEANUP_POLICY.defaultValue(), ConfigType.LIST),
        fixed("log.retention.bytes", TopicSetting.RETENTION_BYTES.defaultValue(), ConfigType.LONG),
        fixed("log.retention.ms", TopicSetting.RETENTION_MS.defaultValue(), ConfigType.LONG),
        fixed("message.max.bytes", TopicSetting.MAX_MESSAGE_BYTES.defaultValue(), ConfigType.INT),
        fixed("node.id", broker.node(), ConfigType.INT),
        fixed("num.partitions", config.get(Settings.TOPICS_PARTITIONS), ConfigType.INT),
        fixed(
            "producer.id.expiration.ms", config.get(Settings.PRODUCERS_EXPIRY_MS), ConfigType.LONG),
        fixed(
            "socket.request.max.bytes",
            config.get(Settings.TCP_MAX_REQUEST_BYTES),
            ConfigType.INT));
  }

  private static DescribeConfigsResourceResult fixed(String key, Object value, ConfigType type) {
    return entry(key, value.toString(), type, ConfigSource.STATIC_BROKER_CONFIG).setReadOnly(true);
  }

  private static DescribeConfigsResourceResult entry(
      String key, String value, ConfigType type, ConfigSource source) {
    return new DescribeConfigsResourceResult()
        .setName(key)
        .setValue(value)
        .setConfigType(type.id())
        .setConfigSource(source.id())
        .setDocumentation(null);
  }

  private static ListConfigResourcesResponseData.ConfigResource resource(byte type, String name) {
    return new ListConfigResourcesResponseData.ConfigResource()
        .setResourceType(type)
        .setResourceName(name);
  }
}
