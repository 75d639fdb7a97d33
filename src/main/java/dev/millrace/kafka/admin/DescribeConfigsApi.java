package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.kafka.protocol.ApiTable;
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
import org.apache.kafka.common.requests.DescribeConfigsResponse.ConfigSource;
import org.apache.kafka.common.requests.DescribeConfigsResponse.ConfigType;

/** DescribeConfigs, for topics, this node and {@linkplain PipeConfigs pipes}. */
record DescribeConfigsApi(Broker broker, Config config)
    implements ApiTable.Handler<DescribeConfigsRequestData> {
  private static final byte TOPIC = ConfigResource.Type.TOPIC.id();
  private static final byte BROKER = ConfigResource.Type.BROKER.id();

  @Override
  public Future<DescribeConfigsResponseData> handle(
      RequestContext context, DescribeConfigsRequestData request) {
    var response = new DescribeConfigsResponseData();
    var parts = new ResponseParts();
    for (DescribeConfigsResource requested : request.resources().stream().distinct().toList()) {
      var result = new DescribeConfigsResult();
      response
          .results()
          .add(
              result
                  .setResourceType(requested.resourceType())
                  .setResourceName(requested.resourceName()));
      List<String> keys = requested.configurationKeys();
      parts.add(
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
    return parts.whenComplete(response);
  }

  static ConfigSource sourceOf(Topic topic, TopicSetting setting) {
    boolean isSet = topic.settings().overrides().containsKey(setting.key());
    return isSet ? ConfigSource.TOPIC_CONFIG : ConfigSource.DEFAULT_CONFIG;
  }

  private Future<List<DescribeConfigsResourceResult>> entries(
      RequestContext context, DescribeConfigsResource requested, boolean withSynonyms) {
    String name = requested.resourceName();
    if (requested.resourceType() == TOPIC) {
      Topic topic =
          broker.topics().requireByName(context.principal(), Operation.DESCRIBE_CONFIGS, name);
      return Future.succeededFuture(
          Arrays.stream(TopicSetting.values())
              .map(setting -> entry(topic, setting, withSynonyms))
              .toList());
    }
    if (PipeConfigs.isPipeResource(requested.resourceType(), name)) {
      return PipeConfigs.describe(broker, context.principal(), name)
          .map(
              settings ->
                  settings.entrySet().stream()
                      .map(it -> readOnlyEntry(it.getKey(), it.getValue(), ConfigType.STRING))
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
    return Future.succeededFuture(name.isEmpty() ? List.of() : nodeEntries(context, metadata));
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
  private List<DescribeConfigsResourceResult> nodeEntries(
      RequestContext context, Metadata metadata) {
    int replicas = metadata.defaultReplicas(config.nodeCount());
    var listeners = new KafkaListeners(config.tcpListeners(), broker.authorizer().isEnabled());
    return List.of(
        readOnlyEntry(
            "advertised.listeners",
            listeners.advertised(context.client(), metadata.registration(broker.node())),
            ConfigType.LIST),
        readOnlyEntry(
            "auto.create.topics.enable",
            config.get(Settings.TOPICS_AUTO_CREATE),
            ConfigType.BOOLEAN),
        readOnlyEntry("broker.id", broker.node(), ConfigType.INT),
        readOnlyEntry(
            "connections.max.idle.ms", config.get(Settings.TCP_IDLE_TIMEOUT_MS), ConfigType.LONG),
        readOnlyEntry("default.replication.factor", replicas, ConfigType.INT),
        readOnlyEntry("delete.topic.enable", true, ConfigType.BOOLEAN),
        readOnlyEntry("listener.security.protocol.map", listeners.protocols(), ConfigType.STRING),
        readOnlyEntry(
            "log.cleanup.policy", TopicSetting.CLEANUP_POLICY.defaultValue(), ConfigType.LIST),
        readOnlyEntry(
            "log.retention.bytes", TopicSetting.RETENTION_BYTES.defaultValue(), ConfigType.LONG),
        readOnlyEntry(
            "log.retention.ms", TopicSetting.RETENTION_MS.defaultValue(), ConfigType.LONG),
        readOnlyEntry(
            "message.max.bytes", TopicSetting.MAX_MESSAGE_BYTES.defaultValue(), ConfigType.INT),
        readOnlyEntry("node.id", broker.node(), ConfigType.INT),
        readOnlyEntry("num.partitions", config.get(Settings.TOPICS_PARTITIONS), ConfigType.INT),
        readOnlyEntry(
            "producer.id.expiration.ms", config.get(Settings.PRODUCERS_EXPIRY_MS), ConfigType.LONG),
        readOnlyEntry(
            "socket.request.max.bytes",
            config.get(Settings.TCP_MAX_REQUEST_BYTES),
            ConfigType.INT));
  }

  private static DescribeConfigsResourceResult readOnlyEntry(
      String key, Object value, ConfigType type) {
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
}
