package dev.millrace.client.internal;

import dev.millrace.client.GroupInfo;
import dev.millrace.client.Role;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Reads the response to ReportGroups. The broker has worked out the roles and the lag. */
final class GroupReports {
  private GroupReports() {}

  static List<GroupInfo> read(JsonObject response) {
    return objects(response, "groups").map(GroupReports::group).toList();
  }

  private static GroupInfo group(JsonObject group) {
    return new GroupInfo(
        group.getString("name"),
        group.getString("state"),
        group.getLong("lag"),
        objects(group, "members")
            .map(GroupReports::member)
            .sorted(
                Comparator.comparing(GroupInfo.Member::name).thenComparing(GroupInfo.Member::id))
            .toList(),
        objects(group, "offsets").map(GroupReports::partition).toList());
  }

  private static GroupInfo.Member member(JsonObject member) {
    Map<String, List<Integer>> assigned = new TreeMap<>();
    objects(member, "partitions")
        .forEach(
            each ->
                assigned
                    .computeIfAbsent(each.getString("topic"), unused -> new ArrayList<>())
                    .add(each.getInteger("partition")));
    assigned.replaceAll((topic, numbers) -> numbers.stream().sorted().toList());
    return new GroupInfo.Member(
        member.getString("id"),
        Objects.requireNonNullElse(member.getString("name"), member.getString("clientId")),
        member.getString("label"),
        member.getString("clientHost").replaceFirst("^/", ""),
        Role.valueOf(member.getString("role").toUpperCase(Locale.ROOT)),
        member.getLong("lag"),
        Collections.unmodifiableMap(assigned));
  }

  private static GroupInfo.Partition partition(JsonObject partition) {
    return new GroupInfo.Partition(
        partition.getString("topic"),
        partition.getInteger("partition"),
        partition.getString("member"),
        partition.getLong("offset"),
        partition.getLong("end"),
        partition.getLong("lag"));
  }

  private static Stream<JsonObject> objects(JsonObject parent, String name) {
    return parent.getJsonArray(name).stream().map(JsonObject.class::cast);
  }
}
