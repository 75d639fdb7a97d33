package dev.millrace.client.internal;

import dev.millrace.client.ClientOptions;
import dev.millrace.client.GroupInfo;
import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import dev.millrace.client.Position;
import dev.millrace.client.internal.common.ClientErrors;
import dev.millrace.client.internal.view.Connector;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;

/** The blocking calls behind {@link Groups}, which the command line makes too. */
public final class GroupAdmin {
  private static final short REPORT_GROUPS_API = 19_012;
  private static final short MOVE_GROUP_API = 19_013;

  private final Admin admin;
  private final Connector connector;
  private final TopicAdmin topics;
  private final OffsetLookup offsets;

  public GroupAdmin(Admin admin, ClientOptions options) {
    this.admin = admin;
    connector = new Connector(options);
    topics = new TopicAdmin(admin);
    offsets = new OffsetLookup(admin);
  }

  public List<String> list() {
    return ClientErrors.join(admin.listGroups().all()).stream()
        .map(GroupListing::groupId)
        .distinct()
        .sorted()
        .toList();
  }

  public GroupInfo describe(String group) {
    return find(group).orElseThrow(() -> new MillraceException(Code.UNKNOWN_GROUP, noGroup(group)));
  }

  public Optional<GroupInfo> find(String group) {
    try {
      return report(new JsonObject().put("group", group)).stream().findFirst();
    } catch (MillraceException e) {
      if (e.code() != Code.UNKNOWN_GROUP) {
        throw e;
      }
      return Optional.empty();
    }
  }

  /** In order of name. */
  public List<GroupInfo> describeAll() {
    return report(new JsonObject());
  }

  public Map<Integer, Long> seek(String group, String topic, Position position) {
    TopicDescription found = topics.find(topic);
    OffsetLookup.checkPartitions(found, position);
    Map<TopicPartition, Long> wanted = offsets.resolve(TopicAdmin.partitions(found), position);
    move(group, wanted, false);
    return Collections.unmodifiableMap(OffsetLookup.byNumber(wanted));
  }

  /** Moves one topic after another. The broker refuses offsets outside the log. */
  public void move(String group, Map<TopicPartition, Long> wanted, boolean dryRun) {
    Map<String, JsonArray> byTopic = new TreeMap<>();
    wanted.forEach(
        (at, offset) ->
            byTopic
                .computeIfAbsent(at.topic(), unused -> new JsonArray())
                .add(JsonObject.of("partition", at.partition(), "offset", offset)));
    try {
      byTopic.forEach(
          (topic, each) ->
              connector.call(
                  MOVE_GROUP_API,
                  JsonObject.of(
                      "group", group, "topic", topic, "offsets", each, "dryRun", dryRun)));
    } catch (MillraceException e) {
      throw e.code() == Code.GROUP_IN_USE
          ? new MillraceException(Code.GROUP_IN_USE, inUse(group), e.getCause())
          : e;
    }
  }

  public void delete(String group) {
    try {
      ClientErrors.join(
          admin.deleteConsumerGroups(List.of(group)).all(), Code.GROUP_IN_USE, inUse(group));
    } catch (MillraceException e) {
      throw e.code() == Code.UNKNOWN_GROUP
          ? new MillraceException(e.code(), noGroup(group), e.getCause())
          : e;
    }
  }

  private static String inUse(String group) {
    return "Group '" + group + "' has members; stop them first";
  }

  private List<GroupInfo> report(JsonObject request) {
    return GroupReports.read(connector.call(REPORT_GROUPS_API, request));
  }

  private static String noGroup(String group) {
    return "There is no group '" + group + "'";
  }
}
