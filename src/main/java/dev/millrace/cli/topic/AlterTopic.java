package dev.millrace.cli.topic;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.Terminal;
import dev.millrace.client.internal.TopicAdmin;
import dev.millrace.client.internal.view.Connector;
import dev.millrace.metadata.settings.SettingUnits;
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
      "  millrace topic alter orders --set min.insync.replicas=2 --unset retention.ms",
      "  millrace topic alter orders --set retention.ms=12h --dry-run"
    })
final class AlterTopic extends AdminCommand {
  private static final short PREVIEW_SETTINGS_API = 19_014;

  @Parameters(paramLabel = "TOPIC", description = "Its name.")
  private String name = "";

  @Option(
      names = {"-p", "--partitions"},
      paramLabel = "N",
      description = "How many it shall have. Some keys then go to another partition.")
  private @Nullable Integer partitions;

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description = "Change a setting. A time or a size may have a unit, as in 7d or 10GiB.")
  private Map<String, String> set = new LinkedHashMap<>();

  @Option(names = "--unset", paramLabel = "KEY", description = "Put a setting back to its default.")
  private Set<String> unset = new LinkedHashSet<>();

  @Option(names = "--dry-run", description = "Say what would be deleted, and change nothing.")
  private boolean dryRun;

  @Option(
      names = {"-y", "--yes"},
      description = "At a terminal, do not ask before a change that deletes records.")
  private boolean isConfirmed;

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
    set.replaceAll(SettingUnits::toPlain);
    JsonObject deletes = preview();
    String warning = deletes == null ? null : deletes.getString("warning");
    JsonObject result =
        new JsonObject()
            .put("name", name)
            .put("partitions", wanted)
            .put("set", set)
            .put("unset", List.copyOf(unset));
    if (dryRun) {
      output.done(
          result.put("deletes", deletes),
          Objects.requireNonNullElse(warning, "No records would be deleted now.")
              + " This is a dry run: nothing is changed.");
      return;
    }
    if (warning != null) {
      warn(warning);
    }
    if (deletes != null) {
      topics.change(name, set, unset);
    }
    if (wanted > current) {
      topics.grow(name, wanted);
    }
    output.done(result, "Changed topic " + name + ".");
  }

  /** What the new settings would delete. Null if there are none. */
  private @Nullable JsonObject preview() {
    var settings = new JsonObject();
    unset.forEach(settings::putNull);
    set.forEach(settings::put);
    return settings.isEmpty()
        ? null
        : new Connector(clientOptions())
            .call(PREVIEW_SETTINGS_API, JsonObject.of("topic", name, "settings", settings))
            .getJsonObject("deletes");
  }

  /** Only a person is asked, so that scripts go on. */
  private void warn(String warning) {
    Terminal terminal = output.terminal();
    terminal.note(warning);
    if (!isConfirmed && terminal.inIsTty() && terminal.errIsTty() && !terminal.confirm("Go on?")) {
      throw new CommandException("Nothing was changed");
    }
  }
}
