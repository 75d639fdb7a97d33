package dev.millrace.broker.report;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.millrace.broker.report.GroupReport.PartitionLag;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.Metadata;
import dev.millrace.partition.api.ReadableRange;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** A group's report as JSON, for HTTP, the command line and the Java client. */
public final class GroupJson {
  private static final int ID_CHARACTERS_IN_LABEL = 6;

  private GroupJson() {}

  /** Writes the fields of an object that the caller begins and ends. */
  public static void write(JsonWriter json, GroupReport report) {
    GroupDescription group = report.group();
    Map<String, Long> namesakes =
        group.members().stream().collect(groupingBy(GroupJson::nameOf, counting()));
    Map<String, List<PartitionLag>> held =
        report.partitions().stream()
            .filter(each -> each.lag() != null || each.range() == null)
            .collect(groupingBy(each -> Objects.requireNonNullElse(each.member(), "")));
    json.field("name", group.groupId())
        .field("state", group.state().label())
        .field("protocol", group.protocol().label())
        .field("standbys", report.standbys())
        .numberOrNull("lag", GroupReport.totalLag(report.partitions()))
        .objects(
            "members",
            group.members(),
            member -> {
              List<PartitionLag> own = held.get(member.id());
              writeMember(json, member, report)
                  .field("label", labelOf(member, namesakes))
                  .numberOrNull("lag", own == null ? null : GroupReport.totalLag(own));
            })
        .objects("offsets", report.partitions(), partition -> writeLag(json, partition));
  }

  private static String nameOf(MemberDescription member) {
    String name = member.name();
    return name == null || name.isEmpty() ? member.clientId() : name;
  }

  /** The member's name, with the end of its id where the name does not tell it from the others. */
  private static String labelOf(MemberDescription member, Map<String, Long> namesakes) {
    String name = nameOf(member);
    String id = member.id();
    return !name.isEmpty() && namesakes.getOrDefault(name, 1L) == 1
        ? name
        : name + "#" + id.substring(Math.max(0, id.length() - ID_CHARACTERS_IN_LABEL));
  }

  private static JsonWriter writeMember(
      JsonWriter json, MemberDescription member, GroupReport report) {
    Metadata metadata = report.metadata();
    return json.field("id", member.id())
        .field("name", member.name())
        .field("role", report.roleOf(member).name().toLowerCase(Locale.ROOT))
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
    ReadableRange range = partition.range();
    if (range != null) {
      json.field("start", range.bounds().logStartOffset())
          .field("end", range.bounds().lastStableOffset());
    }
    Long lag = partition.lag();
    if (lag != null) {
      json.field("lag", lag);
    }
  }
}
