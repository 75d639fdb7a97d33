package dev.millrace.cli.topic;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.cli.common.NodeQueries;
import dev.millrace.cli.common.Table;
import dev.millrace.client.TopicInfo;
import dev.millrace.client.internal.TopicAdmin;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.TopicPartition;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "describe",
    description = "Shows a topic's partitions and settings.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace topic describe orders",
      "  millrace topic describe orders --defaults --json"
    })
final class DescribeTopic extends AdminCommand {
  @Parameters(paramLabel = "TOPIC", description = "Its name.")
  private String name = "";

  @Option(names = "--defaults", description = "Also show the settings that are at their defaults.")
  private boolean defaults;

  @Override
  protected void run(Admin admin) {
    var topics = new TopicAdmin(admin);
    TopicInfo topic = topics.describe(name);
    Map<String, String> settings = defaults ? topics.settings(name, true) : topic.settings();
    Map<TopicPartition, Long> sizes = NodeQueries.partitionSizes(admin);

    var summary = Table.ofProperties().row("Topic", name).row("Id", topic.id());
    settings.forEach(summary::row);
    var table = new Table("PARTITION", "LEADER", "REPLICAS", "IN SYNC", "START", "END", "SIZE");
    var partitions = new JsonArray();
    for (TopicInfo.Partition each : topic.partitions()) {
      Long bytes = sizes.get(new TopicPartition(name, each.partition()));
      partitions.add(JsonObject.mapFrom(each).put("bytes", bytes));
      table.row(
          each.partition(),
          each.leader(),
          each.replicas(),
          each.inSync(),
          each.start(),
          each.end(),
          Table.bytes(bytes));
    }
    output.result(
        JsonObject.mapFrom(topic).put("partitions", partitions).put("settings", settings),
        summary,
        table);
  }
}
