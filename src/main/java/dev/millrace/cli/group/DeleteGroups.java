package dev.millrace.cli.group;

import dev.millrace.broker.pipe.PipeGroups;
import dev.millrace.cli.common.AdminCommand;
import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.GroupAdmin;
import dev.millrace.group.api.GroupRequest;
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
      delete(admin, name);
      output.done(
          new JsonObject().put("name", name).put("deleted", true), "Deleted group " + name + ".");
    }
  }

  /** Kafka's client drops the broker's message, which names the pipe. */
  private void delete(Admin admin, String name) {
    try {
      new GroupAdmin(admin, clientOptions()).delete(name);
    } catch (MillraceException e) {
      throw e.code() == MillraceException.Code.GROUP_IN_USE
              && name.startsWith(GroupRequest.PIPE_PREFIX)
          ? new MillraceException(e.code(), PipeGroups.refusal(name), e)
          : e;
    }
  }
}
