package dev.millrace.cli.group;

import static java.util.stream.Collectors.joining;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.cli.common.Table;
import dev.millrace.client.GroupInfo;
import dev.millrace.client.internal.GroupAdmin;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "describe",
    description = "Shows who is active and who stands by, and the lag in each partition.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace group describe billing",
      "  millrace group describe billing --json | jq .lag"
    })
final class DescribeGroup extends AdminCommand {
  @Parameters(paramLabel = "GROUP", description = "Its name.")
  private String name = "";

  @Override
  protected void run(Admin admin) {
    GroupInfo group = new GroupAdmin(admin, clientOptions()).describe(name);
    Map<String, String> labels = new HashMap<>();
    group.members().forEach(member -> labels.put(member.id(), member.label()));
    var partitions = new Table("TOPIC", "PARTITION", "OFFSET", "END", "LAG", "MEMBER");
    for (GroupInfo.Partition each : group.partitions()) {
      partitions.row(
          each.topic(),
          each.partition(),
          each.offset(),
          each.end(),
          each.lag(),
          labels.get(each.member()));
    }
    var members = new Table("MEMBER", "ROLE", "HOST", "LAG", "PARTITIONS");
    var membersJson = new JsonArray();
    for (GroupInfo.Member each : group.members()) {
      String role = each.role().name().toLowerCase(Locale.ROOT);
      members.row(each.label(), role, each.host(), each.lag(), formatAssignment(each));
      membersJson.add(JsonObject.mapFrom(each).put("role", role));
    }
    JsonObject json =
        GroupTotals.summary(group)
            .put("members", membersJson)
            .put("partitions", group.partitions());
    Table summary =
        Table.ofProperties()
            .row("Group", name)
            .row("State", group.state())
            .row("Members", GroupTotals.describeMembers(group))
            .row("Total lag", GroupTotals.describeLag(group));
    if (group.members().isEmpty()) {
      output.result(json, summary, partitions);
    } else {
      output.result(json, summary, members, partitions);
    }
  }

  private static @Nullable String formatAssignment(GroupInfo.Member member) {
    return member.partitions().isEmpty()
        ? null
        : member.partitions().entrySet().stream()
            .map(
                assigned ->
                    assigned.getKey()
                        + ":"
                        + assigned.getValue().stream().map(String::valueOf).collect(joining(",")))
            .collect(joining(" "));
  }
}
