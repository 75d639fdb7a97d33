package dev.millrace.cli.group;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.client.internal.GroupAdmin;
import io.vertx.core.json.JsonObject;
import java.util.LinkedHashSet;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "delete",
    description = "Forgets groups and their offsets. Their members must be stopped.",
    footerHeading = "%nExamples:%n",
    footer = "  millrace group delete billing")
final class DeleteGroups extends AdminCommand {
  @Parameters(paramLabel = "GROUP", arity = "1..*", description = "Their names.")
  private Set<String> names = new LinkedHashSet<>();

  @Override
  protected void run(Admin admin) {
    for (String name : names) {
      new GroupAdmin(admin).delete(name);
      output.done(
          new JsonObject().put("name", name).put("deleted", true), "Deleted group " + name + ".");
    }
  }
}
