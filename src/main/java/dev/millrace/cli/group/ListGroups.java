package dev.millrace.cli.group;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.cli.common.Table;
import dev.millrace.client.GroupInfo;
import dev.millrace.client.Role;
import dev.millrace.client.internal.GroupAdmin;
import java.util.List;
import org.apache.kafka.clients.admin.Admin;
import picocli.CommandLine.Command;

@Command(
    name = "list",
    aliases = "ls",
    description = "Lists the groups, with their members and lag.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace group list",
      "  millrace group list --json | jq '.[] | select(.lag > 1000)'"
    })
final class ListGroups extends AdminCommand {
  @Override
  protected void run(Admin admin) {
    List<GroupInfo> all = new GroupAdmin(admin, clientOptions()).describeAll();
    var table = new Table("GROUP", "STATE", "ACTIVE", "STANDBY", "LAG", "TOPICS");
    for (GroupInfo group : all) {
      table.row(
          group.name(),
          group.state(),
          GroupTotals.count(group, Role.ACTIVE),
          GroupTotals.count(group, Role.STANDBY),
          group.lag(),
          GroupTotals.topics(group));
    }
    output.result(all.stream().map(GroupTotals::summary).toList(), table);
  }
}
