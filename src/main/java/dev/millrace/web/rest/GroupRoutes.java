package dev.millrace.web.rest;

import dev.millrace.broker.Broker;
import dev.millrace.broker.group.GroupReport;
import dev.millrace.broker.group.GroupReport.PartitionLag;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.Metadata;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.OffsetBounds;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Groups, with their members, offsets and lag. */
public final class GroupRoutes {
  private final Broker broker;

  public GroupRoutes(Broker broker) {
    this.broker = broker;
  }

  public Future<Void> list(HttpCall call) {
    Map<PartitionId, Future<OffsetBounds>> bounds = new HashMap<>();
    return broker
        .groups()
        .list(call.principal())
        .compose(
            groups -> {
              List<Future<Optional<GroupReport>>> reports =
                  groups.stream()
                      .map(group -> group.groupId())
                      .sorted()
                      .map(
                          id ->
                              broker
                                  .groupReporter()
                                  .report(call.principal(), id, bounds)
                                  .map(Optional::of)
                                  .recover(GroupRoutes::skipIfGone))
                      .toList();
              return Future.all(reports)
                  .map(unused -> reports.stream().flatMap(each -> each.result().stream()).toList());
            })
        .compose(
            reports ->
                call.respond(
                    200, json -> json.objects("groups", reports, each -> write(json, each))));
  }

  public Future<Void> describe(HttpCall call) {
    return broker
        .groupReporter()
        .report(call.principal(), call.context().pathParam("group"), new HashMap<>())
        .compose(report -> call.respond(200, json -> write(json, report)));
  }

  private static Future<Optional<GroupReport>> skipIfGone(Throwable cause) {
    return cause instanceof BrokerException exception
            && exception.code() == ErrorCode.GROUP_ID_NOT_FOUND
        ? Future.succeededFuture(Optional.empty())
        : Future.failedFuture(cause);
  }

  private static void write(JsonWriter json, GroupReport report) {
    GroupDescription group = report.group();
    json.field("name", group.groupId())
        .field("state", group.state().label())
        .field("protocol", group.protocol().label())
        .field("standbys", report.standbys())
        .field(
            "lag",
            report.partitions().stream()
                .filter(each -> each.bounds().succeeded())
                .mapToLong(PartitionLag::lag)
                .sum())
        .objects("members", group.members(), member -> writeMember(json, member, report.metadata()))
        .objects("offsets", report.partitions(), partition -> writeLag(json, partition));
  }

  private static void writeMember(JsonWriter json, MemberDescription member, Metadata metadata) {
    json.field("id", member.id())
        .field("name", member.name())
        .field("role", member.role().name().toLowerCase(Locale.ROOT))
        .field("kind", member.kind().name().toLowerCase(Locale.ROOT))
        .field("clientId", member.clientId())
        .field("clientHost", member.clientHost())
        .objects(
            "partitions",
            member.partitions().stream()
                .filter(assigned -> metadata.find(assigned.topicId()) != null)
                .toList(),
            assigned ->
                json.field("topic", metadata.require(assigned.topicId()).name())
                    .field("partition", assigned.index()));
  }

  private static void writeLag(JsonWriter json, PartitionLag partition) {
    json.field("topic", partition.topic())
        .field("partition", partition.index())
        .field("member", partition.member());
    Long committed = partition.committed();
    if (committed != null) {
      json.field("offset", committed);
    }
    if (partition.bounds().succeeded()) {
      json.field("end", partition.bounds().result().lastStableOffset())
          .field("lag", partition.lag());
    }
  }
}
