package dev.millrace.cli.topic;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import dev.millrace.client.internal.TopicAdmin;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import org.apache.kafka.clients.admin.Admin;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "delete",
    description = "Deletes topics, with their records and every group's offsets in them.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace topic delete orders",
      "  millrace topic delete scratch-1 scratch-2 --if-exists"
    })
final class DeleteTopics extends AdminCommand {
  @Parameters(
      paramLabel = "TOPIC",
      arity = "1..*",
      description = "Whole names; no pattern is expanded.")
  private List<String> names = new ArrayList<>();

  @Option(
      names = "--if-exists",
      description = "Pass over a topic that does not exist, and succeed.")
  private boolean ifExists;

  @Override
  protected void run(Admin admin) {
    var topics = new TopicAdmin(admin);
    if (!ifExists) {
      // Check every name first, so that a mistyped one deletes nothing.
      names.forEach(topics::find);
    }
    for (String name : new LinkedHashSet<>(names)) {
      try {
        topics.delete(name);
        output.done(
            new JsonObject().put("name", name).put("deleted", true), "Deleted topic " + name + ".");
      } catch (MillraceException e) {
        if (!ifExists || e.code() != Code.UNKNOWN_TOPIC) {
          throw e;
        }
        output.done(new JsonObject().put("name", name).put("deleted", false), e.getMessage() + ".");
      }
    }
  }
}
