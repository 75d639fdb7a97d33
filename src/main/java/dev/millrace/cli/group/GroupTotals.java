package dev.millrace.cli.group;

import dev.millrace.client.GroupInfo;
import dev.millrace.client.Role;
import io.vertx.core.json.JsonObject;
import java.util.List;

/** What the group commands show of a whole group. */
final class GroupTotals {
  private GroupTotals() {}

  static long count(GroupInfo group, Role role) {
    return group.members().stream().filter(member -> member.role() == role).count();
  }

  static String describeMembers(GroupInfo group) {
    long joining = count(group, Role.JOINING);
    return "%d active, %d standby".formatted(count(group, Role.ACTIVE), count(group, Role.STANDBY))
        + (joining == 0 ? "" : ", " + joining + " joining");
  }

  /** The total, and what it leaves out. */
  static String describeLag(GroupInfo group) {
    if (group.lag() == null) {
      return "unknown, since a partition gives no answer";
    }
    long uncounted = group.partitions().stream().filter(each -> each.lag() == null).count();
    return group.lag()
        + (uncounted == 0 ? "" : " (partitions with no commit yet: " + uncounted + ")");
  }

  static List<String> topics(GroupInfo group) {
    return group.partitions().stream().map(GroupInfo.Partition::topic).distinct().toList();
  }

  /** A group's name and totals, as JSON. */
  static JsonObject summary(GroupInfo group) {
    return new JsonObject()
        .put("name", group.name())
        .put("state", group.state())
        .put("active", count(group, Role.ACTIVE))
        .put("standby", count(group, Role.STANDBY))
        .put("joining", count(group, Role.JOINING))
        .put("lag", group.lag())
        .put("topics", topics(group));
  }
}
