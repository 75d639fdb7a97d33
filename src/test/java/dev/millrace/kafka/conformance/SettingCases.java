package dev.millrace.kafka.conformance;

import static dev.millrace.testing.RawClient.creatable;
import static dev.millrace.testing.RawClient.creation;
import static dev.millrace.testing.RawClient.newName;

import dev.millrace.metadata.settings.TopicSetting;
import dev.millrace.testing.RawClient;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterConfigsResponseData;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData.DescribeConfigsResource;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResult;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData.AlterConfigsResource;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData.AlterableConfig;
import org.apache.kafka.common.message.IncrementalAlterConfigsResponseData;
import org.apache.kafka.common.message.ListConfigResourcesRequestData;
import org.apache.kafka.common.message.ListConfigResourcesResponseData;

/** Describing and changing settings. */
final class SettingCases extends Cases {
  private static final byte TOPIC = 2;
  private static final int SET = 0;
  private static final int RESET = 1;
  private static final int APPEND = 2;
  private static final int SUBTRACT = 3;

  SettingCases() {
    List.of(
            "nonsense=1",
            "retention.ms=",
            "retention.ms=abc",
            "retention.ms=-2",
            "retention.ms= 5 ",
            "retention.ms=1e3",
            "retention.bytes=-7",
            "segment.bytes=1048575",
            "segment.ms=0",
            "cleanup.policy=",
            "cleanup.policy=delete,delete",
            "cleanup.policy=Delete",
            "compression.type=GZIP",
            "compression.type=none",
            "compression.gzip.level=0",
            "flush.messages=0",
            "min.insync.replicas=0",
            "preallocate=TRUE",
            "preallocate=1",
            "min.cleanable.dirty.ratio=NaN",
            "message.timestamp.type=createtime",
            "message.format.version=2.8",
            "message.downconversion.enable=true",
            "unclean.leader.election.enable=true",
            "remote.storage.enable=true",
            "leader.replication.throttled.replicas=0:1,*",
            "segment.index.bytes=4")
        .forEach(text -> add("create with " + text, client -> create(client, text.split("=", -1))));
    add("create with a null value", client -> create(client, "retention.ms", null));
    add(
        "create with a setting twice",
        client -> create(client, "retention.ms", "1", "retention.ms", "2"));

    alter("set", change(SET, "retention.ms", "5"));
    alter("set to null", change(SET, "retention.ms", null));
    alter("set an unknown setting", change(SET, "nonsense", "5"));
    alter("set twice", change(SET, "retention.ms", "5"), change(SET, "retention.ms", "6"));
    alter("reset what is not set", change(RESET, "retention.ms", null));
    alter("reset an unknown setting", change(RESET, "nonsense", null));
    alter("append to a number", change(APPEND, "retention.ms", "5"));
    alter("append what is there", change(APPEND, "cleanup.policy", "delete"));
    alter("subtract the only item", change(SUBTRACT, "cleanup.policy", "delete"));
    alter("subtract what is not there", change(SUBTRACT, "cleanup.policy", "compact"));
    alter("operation 9", change(9, "retention.ms", "5"));
    alter("nothing");
    add("alter an unknown topic", c -> alter(c, "missing", change(SET, "retention.ms", "5")));
    add("alter an illegal name", c -> alter(c, "a b", change(SET, "retention.ms", "5")));
    add("alter an empty name", c -> alter(c, "", change(SET, "retention.ms", "5")));
    add("replace with a null value", c -> replace(c, c.topic(1).name(), null));
    add("replace with a bad value", c -> replace(c, c.topic(1).name(), "abc"));
    add("replace in an unknown topic", c -> replace(c, "missing", "5"));

    add("describe an unknown topic", c -> describe(c, TOPIC, "missing"));
    add("describe an illegal name", c -> describe(c, TOPIC, "a b"));
    add("describe an unknown setting", c -> describe(c, TOPIC, c.topic(1).name(), "nonsense"));
    add(
        "describe what is set",
        c -> describe(c, TOPIC, c.topic(1, "retention.ms", " 05").name(), "retention.ms"));
    add("describe another node", c -> describe(c, 4, "9"));
    add("describe a node by a word", c -> describe(c, 4, "one"));
    add("describe resource type 0", c -> describe(c, 0, "x"));
    var notKafkas =
        EnumSet.of(TopicSetting.PARTITIONS_ALLOW_REKEYING, TopicSetting.SCHEMA_VALIDATION);
    for (TopicSetting setting : EnumSet.complementOf(notKafkas)) {
      add("default " + setting.key(), c -> describe(c, TOPIC, c.topic(1).name(), setting.key()));
    }
    add(
        "number of topic settings",
        c ->
            described(c, TOPIC, c.topic(1).name()).configs().stream()
                .filter(
                    config -> notKafkas.stream().noneMatch(own -> own.key().equals(config.name())))
                .count());
    add(
        "list resources of type 0",
        client -> {
          var request = new ListConfigResourcesRequestData().setResourceTypes(List.of((byte) 0));
          return error(
              client.wire().call(ListConfigResourcesResponseData.class, request).errorCode());
        });
  }

  static AlterableConfig change(int operation, String key, String value) {
    return new AlterableConfig().setConfigOperation((byte) operation).setName(key).setValue(value);
  }

  static String alter(RawClient client, String topic, AlterableConfig... changes) {
    var resource = new AlterConfigsResource().setResourceType(TOPIC).setResourceName(topic);
    Arrays.stream(changes).forEach(change -> resource.configs().add(change.duplicate()));
    var request = new IncrementalAlterConfigsRequestData();
    request.resources().add(resource);
    var response = client.wire().call(IncrementalAlterConfigsResponseData.class, request);
    return error(response.responses().get(0).errorCode());
  }

  private void alter(String name, AlterableConfig... changes) {
    add("alter: " + name, client -> alter(client, client.topic(1).name(), changes));
  }

  private static String replace(RawClient client, String topic, String retentionMs) {
    var resource =
        new AlterConfigsRequestData.AlterConfigsResource()
            .setResourceType(TOPIC)
            .setResourceName(topic);
    resource
        .configs()
        .add(
            new AlterConfigsRequestData.AlterableConfig()
                .setName("retention.ms")
                .setValue(retentionMs));
    var request = new AlterConfigsRequestData();
    request.resources().add(resource);
    return error(
        client.wire().call(AlterConfigsResponseData.class, request).responses().get(0).errorCode());
  }

  private static String create(RawClient client, String... settings) {
    var request = creation(creatable(newName(), 1, settings)).setValidateOnly(true);
    return error(
        client
            .wire()
            .call(CreateTopicsResponseData.class, request)
            .topics()
            .iterator()
            .next()
            .errorCode());
  }

  private static DescribeConfigsResult described(
      RawClient client, int type, String name, String... keys) {
    var resource = new DescribeConfigsResource().setResourceType((byte) type).setResourceName(name);
    resource.setConfigurationKeys(keys.length == 0 ? null : List.of(keys));
    var request = new DescribeConfigsRequestData().setResources(List.of(resource));
    return client.wire().call(DescribeConfigsResponseData.class, request).results().get(0);
  }

  private static String describe(RawClient client, int type, String name, String... keys) {
    var result = described(client, type, name, keys);
    return error(result.errorCode())
        + each(
            result.configs(),
            c ->
                "'%s' type %d%s"
                    .formatted(c.value(), c.configType(), c.configSource() == 1 ? " set" : ""));
  }
}
