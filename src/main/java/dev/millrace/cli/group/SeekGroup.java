package dev.millrace.cli.group;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.OffsetArgument;
import dev.millrace.cli.common.Table;
import dev.millrace.client.GroupInfo;
import dev.millrace.client.internal.GroupAdmin;
import dev.millrace.client.internal.TopicAdmin;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "seek",
    description = "Sets where a group goes on reading. Its members must be stopped.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace group seek billing --to earliest",
      "  millrace group seek billing --to 2026-01-31T09:30:00Z --dry-run",
      "  millrace group seek billing --topic orders --partition 2 --to 1200"
    })
final class SeekGroup extends AdminCommand {
  /** A partition's committed offset, before and after. */
  public record OffsetChange(String topic, int partition, @Nullable Long from, long to) {}

  @Parameters(paramLabel = "GROUP", description = "Its name. With --topic, it may be a new one.")
  private String name = "";

  @Option(
      names = "--to",
      required = true,
      paramLabel = "PLACE",
      converter = OffsetArgument.Converter.class,
      description = "The next record to read: " + OffsetArgument.HELP)
  private @Nullable OffsetArgument target;

  @Option(
      names = "--topic",
      paramLabel = "TOPIC",
      split = ",",
      description = "Default: those that the group has offsets in.")
  private List<String> topics = new ArrayList<>();

  @Option(
      names = "--partition",
      paramLabel = "N",
      split = ",",
      description = "Default: all of them.")
  private List<Integer> partitions = new ArrayList<>();

  @Option(names = "--dry-run", description = "Show the new offsets, and change nothing.")
  private boolean dryRun;

  @Override
  protected void run(Admin admin) {
    var groups = new GroupAdmin(admin, clientOptions());
    List<GroupInfo> found =
        topics.isEmpty() ? List.of(groups.describe(name)) : groups.find(name).stream().toList();
    List<String> chosen = topics.isEmpty() ? GroupTotals.topics(found.get(0)) : topics;
    if (chosen.isEmpty()) {
      throw new CommandException("Group '" + name + "' has no offsets; name a topic with --topic");
    }
    Map<TopicPartition, Long> wanted = new TreeMap<>(TopicAdmin.IN_ORDER);
    chosen.forEach(
        topic -> wanted.putAll(Objects.requireNonNull(target).resolve(admin, topic, partitions)));
    groups.move(name, wanted, true); // Every topic is checked before any is moved.
    if (dryRun) {
      output.terminal().note("This is a dry run: nothing is changed.");
    } else {
      groups.move(name, wanted, false);
    }

    Map<TopicPartition, @Nullable Long> before = new HashMap<>();
    found.stream()
        .flatMap(group -> group.partitions().stream())
        .forEach(
            each -> before.put(new TopicPartition(each.topic(), each.partition()), each.offset()));
    List<OffsetChange> changes = new ArrayList<>();
    wanted.forEach(
        (each, offset) ->
            changes.add(
                new OffsetChange(each.topic(), each.partition(), before.get(each), offset)));
    var table = new Table("TOPIC", "PARTITION", "FROM", "TO");
    changes.forEach(
        change -> table.row(change.topic(), change.partition(), change.from(), change.to()));
    output.result(changes, table);
  }
}
