package dev.millrace.cli.topic;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.cli.common.OffsetArgument;
import dev.millrace.cli.common.Table;
import dev.millrace.client.internal.OffsetLookup;
import dev.millrace.client.internal.common.ClientErrors;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "trim",
    description = "Deletes a topic's records before an offset or a time.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace topic trim orders --to 7d",
      "  millrace topic trim orders --partition 0 --to 1200 --dry-run"
    })
final class TrimTopic extends AdminCommand {
  /** A partition's log start offset, before and after. */
  public record StartOffsetChange(int partition, long from, long to) {}

  @Parameters(paramLabel = "TOPIC", description = "Its name.")
  private String name = "";

  @Option(
      names = "--to",
      required = true,
      paramLabel = "PLACE",
      converter = OffsetArgument.Converter.class,
      description = "The first record to keep: " + OffsetArgument.HELP)
  private @Nullable OffsetArgument target;

  @Option(
      names = "--partition",
      paramLabel = "N",
      split = ",",
      description = "Default: all of them.")
  private List<Integer> partitions = new ArrayList<>();

  @Option(names = "--dry-run", description = "Show what would go, and delete nothing.")
  private boolean dryRun;

  @Override
  protected void run(Admin admin) {
    Map<TopicPartition, Long> wanted =
        Objects.requireNonNull(target).resolve(admin, name, partitions);
    Map<TopicPartition, Long> startOffsets = new OffsetLookup(admin).starts(wanted.keySet());
    Map<TopicPartition, RecordsToDelete> deletions = new HashMap<>();
    List<StartOffsetChange> changes = new ArrayList<>();
    var table = new Table("PARTITION", "OLD START", "NEW START", "DELETED");
    wanted.forEach(
        (partition, offset) -> {
          long start = startOffsets.getOrDefault(partition, offset);
          var change = new StartOffsetChange(partition.partition(), start, Math.max(start, offset));
          changes.add(change);
          table.row(change.partition(), change.from(), change.to(), change.to() - change.from());
          deletions.put(partition, RecordsToDelete.beforeOffset(change.to()));
        });
    if (dryRun) {
      output.terminal().note("This is a dry run: nothing is deleted.");
    } else {
      ClientErrors.join(admin.deleteRecords(deletions).all());
    }
    output.result(changes, table);
  }
}
