package dev.millrace.cli.topic;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.cli.common.NodeQueries;
import dev.millrace.cli.common.Table;
import dev.millrace.client.internal.OffsetLookup;
import dev.millrace.client.internal.TopicAdmin;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "list",
    aliases = "ls",
    description = "Lists the topics, with their sizes.",
    footerHeading = "%nExamples:%n",
    footer = {"  millrace topic list", "  millrace topic list --json | jq -r '.[].name'"})
final class ListTopics extends AdminCommand {
  /** {@code records} counts offsets. Either total is null if it is unknown for some partition. */
  public record Summary(
      String name, int partitions, int replicas, @Nullable Long records, @Nullable Long bytes) {}

  @Option(names = "--internal", description = "Include the broker's own topics.")
  private boolean internal;

  @Override
  protected void run(Admin admin) {
    var topics = new TopicAdmin(admin);
    List<TopicDescription> all = topics.findAll(topics.list(internal));
    List<TopicPartition> readable = TopicAdmin.withLeader(all);
    Map<TopicPartition, Long> startOffsets = new OffsetLookup(admin).starts(readable);
    Map<TopicPartition, Long> records = new OffsetLookup(admin).ends(readable);
    records.replaceAll((partition, end) -> end - startOffsets.getOrDefault(partition, end));
    Map<TopicPartition, Long> sizes = NodeQueries.partitionSizes(admin);

    List<Summary> summaries = new ArrayList<>();
    var table = new Table("TOPIC", "PARTITIONS", "REPLICAS", "RECORDS", "SIZE");
    for (TopicDescription topic : all) {
      var each =
          new Summary(
              topic.name(),
              topic.partitions().size(),
              topic.partitions().get(0).replicas().size(),
              sum(topic, records),
              sum(topic, sizes));
      summaries.add(each);
      table.row(
          each.name(),
          each.partitions(),
          each.replicas(),
          each.records(),
          Table.bytes(each.bytes()));
    }
    output.result(summaries, table);
  }

  private static @Nullable Long sum(TopicDescription topic, Map<TopicPartition, Long> values) {
    List<TopicPartition> partitions = TopicAdmin.partitions(topic);
    return values.keySet().containsAll(partitions)
        ? partitions.stream().mapToLong(values::get).sum()
        : null;
  }
}
