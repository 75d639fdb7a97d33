package dev.millrace.cli.topic;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import dev.millrace.client.TopicOptions;
import dev.millrace.client.internal.TopicAdmin;
import dev.millrace.metadata.settings.SettingUnits;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.Admin;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "create",
    description = "Creates topics.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace topic create orders --partitions 6 --set retention.ms=1d",
      "  millrace topic create prices --set cleanup.policy=compact --if-not-exists"
    })
final class CreateTopics extends AdminCommand {
  @Parameters(
      paramLabel = "TOPIC",
      arity = "1..*",
      description = "Letters, digits, '.', '_' and '-'.")
  private List<String> names = new ArrayList<>();

  @Option(
      names = {"-p", "--partitions"},
      paramLabel = "N",
      description = "Default: the broker's topics.partitions.")
  private @Nullable Integer partitions;

  @Option(
      names = {"-r", "--replicas"},
      paramLabel = "N",
      description = "Default: 3, or as many as there are nodes.")
  private @Nullable Short replicas;

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description =
          "One of the topic's settings, by Kafka's name. A time or a size may have a unit.")
  private Map<String, String> settings = new LinkedHashMap<>();

  @Option(
      names = "--if-not-exists",
      description = "Leave a topic that exists as it is, and succeed.")
  private boolean ifNotExists;

  @Override
  protected void validate() {
    requirePositive("--partitions", partitions);
    requirePositive("--replicas", replicas);
  }

  @Override
  protected void run(Admin admin) {
    var options = new TopicOptions();
    Optional.ofNullable(partitions).ifPresent(options::setPartitions);
    Optional.ofNullable(replicas).ifPresent(options::setReplicas);
    settings.forEach((key, value) -> options.putSetting(key, SettingUnits.toPlain(key, value)));
    for (String name : names) {
      try {
        new TopicAdmin(admin).create(name, options);
        output.done(
            new JsonObject().put("name", name).put("created", true), "Created topic " + name + ".");
      } catch (MillraceException e) {
        if (!ifNotExists || e.code() != Code.TOPIC_EXISTS) {
          throw e;
        }
        output.done(
            new JsonObject().put("name", name).put("created", false),
            "Topic " + name + " exists already.");
      }
    }
  }
}
