package dev.millrace.cli.cluster;

import static java.util.stream.Collectors.toSet;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.ProgressBar;
import dev.millrace.cli.common.Table;
import dev.millrace.cli.common.TextFormat;
import dev.millrace.client.internal.TopicAdmin;
import dev.millrace.client.internal.common.ClientErrors;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.PartitionReassignment;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "move",
    description = "Moves a topic's replicas to other nodes, or changes how many there are.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace cluster move orders --to 1,2,3 --wait",
      "  millrace cluster move orders --to 1,2,3,4,5 --replicas 3 --dry-run",
      "  millrace cluster move orders --partition 0 --to 4,1,2",
      "  millrace cluster move orders --cancel"
    })
final class ReassignPartitions extends AdminCommand {
  private static final long POLL_NANOS = 200_000_000;

  /** A partition's replicas before and after, the leader first. */
  public record Reassignment(String topic, int partition, List<Integer> from, List<Integer> to) {}

  @Parameters(paramLabel = "TOPIC", description = "Its name.")
  private String name = "";

  @Option(
      names = "--to",
      paramLabel = "NODE",
      split = ",",
      description = "The nodes to hold it. The first leads the first partition, and so on in turn.")
  private List<Integer> nodes = new ArrayList<>();

  @Option(
      names = {"-r", "--replicas"},
      paramLabel = "N",
      description = "How many of them hold each partition. Default: all.")
  private @Nullable Integer replicas;

  @Option(
      names = "--partition",
      paramLabel = "N",
      split = ",",
      description = "Default: all of them.")
  private List<Integer> partitionNumbers = new ArrayList<>();

  @Option(names = "--cancel", description = "Call off the moves that are under way.")
  private boolean cancel;

  @Option(names = "--wait", description = "Return only when the replicas have moved.")
  private boolean waits;

  @Option(names = "--dry-run", description = "Show the plan, and move nothing.")
  private boolean dryRun;

  @Override
  protected void validate() {
    if (cancel != nodes.isEmpty()) {
      throw CommandException.usage("Give either --to or --cancel");
    }
    if (Set.copyOf(nodes).size() < nodes.size()) {
      throw CommandException.usage("--to names a node twice");
    }
    if (replicas != null && (replicas < 1 || replicas > nodes.size())) {
      throw CommandException.usage("--replicas must be from 1 to the number of nodes after --to");
    }
  }

  @Override
  protected void run(Admin admin) {
    TopicDescription topic = new TopicAdmin(admin).find(name);
    List<TopicPartition> partitions = TopicAdmin.partitions(topic, partitionNumbers);
    List<Reassignment> reassignments =
        cancel ? planCancellation(admin, partitions) : plan(topic, partitions);
    Map<TopicPartition, Optional<NewPartitionReassignment>> requests = new HashMap<>();
    var table = new Table("TOPIC", "PARTITION", "FROM", "TO");
    for (Reassignment reassignment : reassignments) {
      table.row(
          reassignment.topic(), reassignment.partition(), reassignment.from(), reassignment.to());
      requests.put(
          new TopicPartition(name, reassignment.partition()),
          cancel ? Optional.empty() : Optional.of(new NewPartitionReassignment(reassignment.to())));
    }
    if (dryRun) {
      output.terminal().note("This is a dry run: nothing is moved.");
    } else if (!requests.isEmpty()) {
      ClientErrors.join(admin.alterPartitionReassignments(requests).all());
    }
    output.result(reassignments, table);
    if (waits && !dryRun) {
      output.terminal().flush();
      await(admin, reassignments);
    }
  }

  private List<Reassignment> plan(TopicDescription topic, List<TopicPartition> partitions) {
    List<Reassignment> reassignments = new ArrayList<>();
    for (TopicPartition each : partitions) {
      List<Integer> rotated = new ArrayList<>(nodes);
      Collections.rotate(rotated, -reassignments.size());
      List<Integer> from = TopicAdmin.ids(topic.partitions().get(each.partition()).replicas());
      reassignments.add(
          new Reassignment(
              name,
              each.partition(),
              from,
              rotated.subList(0, Objects.requireNonNullElse(replicas, nodes.size()))));
    }
    return reassignments;
  }

  private List<Reassignment> planCancellation(Admin admin, List<TopicPartition> partitions) {
    var ongoing =
        ClientErrors.join(admin.listPartitionReassignments(Set.copyOf(partitions)).reassignments());
    List<Reassignment> reassignments = new ArrayList<>();
    for (TopicPartition each : partitions) {
      PartitionReassignment reassignment = ongoing.get(each);
      if (reassignment != null) {
        List<Integer> original =
            reassignment.replicas().stream()
                .filter(node -> !reassignment.addingReplicas().contains(node))
                .toList();
        reassignments.add(
            new Reassignment(name, each.partition(), reassignment.replicas(), original));
      }
    }
    return reassignments;
  }

  /**
   * Waits for the reassignments. A node's metadata may lag, so one poll that finds none in progress
   * proves nothing.
   */
  private void await(Admin admin, List<Reassignment> reassignments) {
    Set<TopicPartition> partitions =
        reassignments.stream()
            .map(reassignment -> new TopicPartition(name, reassignment.partition()))
            .collect(toSet());
    try (var progress = new ProgressBar(output.terminal(), "Moving", reassignments.size())) {
      for (int emptyPolls = 0; emptyPolls < 10; ) {
        int ongoing =
            ClientErrors.join(admin.listPartitionReassignments(partitions).reassignments()).size();
        List<TopicPartitionInfo> current = new TopicAdmin(admin).find(name).partitions();
        long done =
            reassignments.stream()
                .filter(
                    reassignment -> isComplete(reassignment, current.get(reassignment.partition())))
                .count();
        if (done == reassignments.size() && ongoing == 0) {
          return;
        }
        progress.update(
            done, () -> done + " of " + TextFormat.count(reassignments.size(), "partition"));
        emptyPolls = ongoing == 0 ? emptyPolls + 1 : 0;
        LockSupport.parkNanos(POLL_NANOS);
      }
    }
    throw new CommandException("The move was called off, or replaced by another");
  }

  private static boolean isComplete(Reassignment reassignment, TopicPartitionInfo partition) {
    return Set.copyOf(TopicAdmin.ids(partition.replicas())).equals(Set.copyOf(reassignment.to()));
  }
}
