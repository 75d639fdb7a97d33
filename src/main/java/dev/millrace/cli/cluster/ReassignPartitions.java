package dev.millrace.cli.cluster;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.cli.common.CommandException;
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
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.PartitionReassignment;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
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
    List<PartitionMove> reassignments =
        cancel ? planCancellation(admin, partitions) : plan(topic, partitions);
    Map<TopicPartition, Optional<NewPartitionReassignment>> requests = new HashMap<>();
    for (PartitionMove reassignment : reassignments) {
      requests.put(
          reassignment.id(),
          cancel ? Optional.empty() : Optional.of(new NewPartitionReassignment(reassignment.to())));
    }
    if (dryRun) {
      output.terminal().note("This is a dry run: nothing is moved.");
    } else if (!requests.isEmpty()) {
      ClientErrors.join(admin.alterPartitionReassignments(requests).all());
    }
    output.result(reassignments, PartitionMove.tableOf(reassignments));
    if (waits && !dryRun) {
      new MoveWaiter(admin, output.terminal()).await(reassignments);
    }
  }

  private List<PartitionMove> plan(TopicDescription topic, List<TopicPartition> partitions) {
    List<PartitionMove> reassignments = new ArrayList<>();
    for (TopicPartition each : partitions) {
      List<Integer> rotated = new ArrayList<>(nodes);
      Collections.rotate(rotated, -reassignments.size());
      List<Integer> from = TopicAdmin.ids(topic.partitions().get(each.partition()).replicas());
      reassignments.add(
          new PartitionMove(
              name,
              each.partition(),
              from,
              rotated.subList(0, Objects.requireNonNullElse(replicas, nodes.size()))));
    }
    return reassignments;
  }

  private List<PartitionMove> planCancellation(Admin admin, List<TopicPartition> partitions) {
    var ongoing =
        ClientErrors.join(admin.listPartitionReassignments(Set.copyOf(partitions)).reassignments());
    List<PartitionMove> reassignments = new ArrayList<>();
    for (TopicPartition each : partitions) {
      PartitionReassignment reassignment = ongoing.get(each);
      if (reassignment != null) {
        List<Integer> original =
            reassignment.replicas().stream()
                .filter(node -> !reassignment.addingReplicas().contains(node))
                .toList();
        reassignments.add(
            new PartitionMove(name, each.partition(), reassignment.replicas(), original));
      }
    }
    return reassignments;
  }
}
