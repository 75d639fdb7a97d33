package dev.millrace.cli.topic;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.cli.common.CommandException;
import dev.millrace.client.internal.TopicAdmin;
import io.vertx.core.json.JsonObject;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "alter",
    description = "Adds partitions to a topic, or changes its settings.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace topic alter orders --partitions 12",
      "  millrace topic alter orders --set min.insync.replicas=2 --unset retention.ms"
    })
final class AlterTopic extends AdminCommand {
  @Parameters(paramLabel = "TOPIC", description = "Its name.")
  private String name = "";

  @Option(
      names = {"-p", "--partitions"},
      paramLabel = "N",
      description = "How many it shall have. Some keys then go to another partition.")
  private @Nullable Integer partitions;

  @Option(names = "--set", paramLabel = "KEY=VALUE", description = "Change a setting.")
  private Map<String, String> set = new LinkedHashMap<>();

  @Option(names = "--unset", paramLabel = "KEY", description = "Put a setting back to its default.")
  private Set<String> unset = new LinkedHashSet<>();

  @Override
  protected void validate() {
    requirePositive("--partitions", partitions);
    if (partitions == null && set.isEmpty() && unset.isEmpty()) {
      throw CommandException.usage("Say what to change, with --partitions, --set or --unset");
    }
  }

  /** Adding partitions cannot be undone, so it is validated first and applied last. */
  @Override
  protected void run(Admin admin) {
    var topics = new TopicAdmin(admin);
    int current = topics.find(name).partitions().size();
    int wanted = Objects.requireNonNullElse(partitions, current);
    if (wanted < current) {
      throw new CommandException(
          "Topic '" + name + "' has " + current + " partitions, and none can be removed");
    }
    if (!set.isEmpty() || !unset.isEmpty()) {
      topics.change(name, set, unset);
    }
    if (wanted > current) {
      topics.grow(name, wanted);
    }
    output.done(
        new JsonObject()
            .put("name", name)
            .put("partitions", wanted)
            .put("set", set)
            .put("unset", List.copyOf(unset)),
        "Changed topic " + name + ".");
  }
}
