package dev.millrace.web.rest;

import dev.millrace.broker.Broker;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import dev.millrace.partition.Bounds;
import dev.millrace.partition.PartitionRequest.Status;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Groups, with their members, offsets and lag. */
public final class GroupRoutes {
  /** A partition that the group holds or has committed in. */
  private record Standing(
      String topic,
      int index,
      @Nullable Long committed,
      @Nullable String member,
      Future<Bounds> log) {
    /** What is left to read, which leaves out what retention has removed. */
    long lag() {
      long next = Math.max(committed == null ? 0 : committed, log.result().startOffset());
      return Math.max(0, log.result().highWatermark() - next);
    }
  }

  private record Report(GroupDescription group, Metadata metadata, List<Standing> standings) {}

  private final Broker broker;

  public GroupRoutes(Broker broker) {
    this.broker = broker;
  }

  public Future<Void> list(Call call) {
    Map<PartitionId, Future<Bounds>> logs = new HashMap<>();
    return broker
        .groups()
        .list(call.who())
        .compose(
            groups -> {
              List<Future<Optional<Report>>> reports =
                  groups.stream()
                      .map(group -> group.groupId())
                      .sorted()
                      .map(
                          id ->
                              report(call.who(), id, logs)
                                  .map(Optional::of)
                                  .recover(GroupRoutes::skipIfGone))
                      .toList();
              return Future.all(reports)
                  .map(unused -> reports.stream().flatMap(each -> each.result().stream()).toList());
            })
        .compose(
            reports ->
                call.reply(
                    200, json -> json.objects("groups", reports, each -> write(json, each))));
  }

  public Future<Void> describe(Call call) {
    return report(call.who(), call.context().pathParam("group"), new HashMap<>())
        .compose(report -> call.reply(200, json -> write(json, report)));
  }

  private static Future<Optional<Report>> skipIfGone(Throwable why) {
    return why instanceof Refusal refusal && refusal.code() == ErrorCode.GROUP_ID_NOT_FOUND
        ? Future.succeededFuture(Optional.empty())
        : Future.failedFuture(why);
  }

  private Future<Report> report(
      Principal who, String groupId, Map<PartitionId, Future<Bounds>> logs) {
    return broker
        .groups()
        .describe(who, groupId)
        .compose(
            group -> {
              Metadata metadata = broker.topics().metadata(who);
              Map<PartitionId, Long> committed = group.committed();
              Map<PartitionId, @Nullable String> holders = new HashMap<>();
              committed.keySet().forEach(partition -> holders.put(partition, null));
              group
                  .members()
                  .forEach(
                      member ->
                          member.partitions().forEach(held -> holders.put(held, member.id())));
              List<Standing> standings = new ArrayList<>();
              holders.forEach(
                  (partition, holder) -> {
                    Topic topic = metadata.find(partition.topicId());
                    if (topic != null) {
                      Future<Bounds> log =
                          logs.computeIfAbsent(
                              partition, id -> broker.reads().status(who, id).map(Status::bounds));
                      standings.add(
                          new Standing(
                              topic.name(),
                              partition.index(),
                              committed.get(partition),
                              holder,
                              log));
                    }
                  });
              standings.sort(Comparator.comparing(Standing::topic).thenComparing(Standing::index));
              return Future.join(standings.stream().map(Standing::log).toList())
                  .transform(
                      unused -> Future.succeededFuture(new Report(group, metadata, standings)));
            });
  }

  private static void write(JsonWriter json, Report report) {
    GroupDescription group = report.group();
    json.field("name", group.groupId())
        .field("state", group.state().label())
        .field("protocol", group.protocol().label())
        .field(
            "standbys",
            group.members().stream()
                .filter(each -> each.role() == MemberDescription.Role.STANDBY)
                .count())
        .field(
            "lag",
            report.standings().stream()
                .filter(each -> each.log().succeeded())
                .mapToLong(Standing::lag)
                .sum())
        .objects("members", group.members(), member -> writeMember(json, member, report.metadata()))
        .objects("offsets", report.standings(), standing -> writeStanding(json, standing));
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
                .filter(held -> metadata.find(held.topicId()) != null)
                .toList(),
            held ->
                json.field("topic", metadata.require(held.topicId()).name())
                    .field("partition", held.index()));
  }

  private static void writeStanding(JsonWriter json, Standing standing) {
    json.field("topic", standing.topic())
        .field("partition", standing.index())
        .field("member", standing.member());
    Long committed = standing.committed();
    if (committed != null) {
      json.field("offset", committed);
    }
    if (standing.log().succeeded()) {
      json.field("end", standing.log().result().highWatermark()).field("lag", standing.lag());
    }
  }
}
