package dev.millrace.cli.cluster;

import static java.util.stream.Collectors.toSet;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.cli.common.Failure;
import dev.millrace.cli.common.Progress;
import dev.millrace.cli.common.Table;
import dev.millrace.cli.common.Text;
import dev.millrace.client.internal.Failures;
import dev.millrace.client.internal.TopicAdmin;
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
final class MoveReplicas extends AdminCommand {
  private static final long LOOK_NANOS = 200_000_000;

  /** A partition's nodes before and after, the leader first. */
  public record Move(String topic, int partition, List<Integer> from, List<Integer> to) {}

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
  private List<Integer> numbers = new ArrayList<>();

  @Option(names = "--cancel", description = "Call off the moves that are under way.")
  private boolean cancel;

  @Option(names = "--wait", description = "Return only when the replicas have moved.")
  private boolean waits;

  @Option(names = "--dry-run", description = "Show the plan, and move nothing.")
  private boolean dryRun;

  @Override
  protected void check() {
    if (cancel != nodes.isEmpty()) {
      throw Failure.wrongCall("Give either --to or --cancel");
    }
    if (Set.copyOf(nodes).size() < nodes.size()) {
      throw Failure.wrongCall("--to names a node twice");
    }
    if (replicas != null && (replicas < 1 || replicas > nodes.size())) {
      throw Failure.wrongCall("--replicas must be from 1 to the number of nodes after --to");
    }
  }

  @Override
  protected void run(Admin admin) {
    TopicDescription topic = new TopicAdmin(admin).find(name);
    List<TopicPartition> partitions = TopicAdmin.partitions(topic, numbers);
    List<Move> moves = cancel ? undo(admin, partitions) : plan(topic, partitions);
    Map<TopicPartition, Optional<NewPartitionReassignment>> orders = new HashMap<>();
    var table = new Table("TOPIC", "PARTITION", "FROM", "TO");
    for (Move move : moves) {
      table.row(move.topic(), move.partition(), move.from(), move.to());
      orders.put(
          new TopicPartition(name, move.partition()),
          cancel ? Optional.empty() : Optional.of(new NewPartitionReassignment(move.to())));
    }
    if (dryRun) {
      output.terminal().note("This is a dry run: nothing is moved.");
    } else if (!orders.isEmpty()) {
      Failures.join(admin.alterPartitionReassignments(orders).all());
    }
    output.result(moves, table);
    if (waits && !dryRun) {
      output.terminal().flush();
      await(admin, moves);
    }
  }

  private List<Move> plan(TopicDescription topic, List<TopicPartition> partitions) {
    List<Move> moves = new ArrayList<>();
    for (TopicPartition each : partitions) {
      List<Integer> turned = new ArrayList<>(nodes);
      Collections.rotate(turned, -moves.size());
      List<Integer> from = TopicAdmin.ids(topic.partitions().get(each.partition()).replicas());
      moves.add(
          new Move(
              name,
              each.partition(),
              from,
              turned.subList(0, Objects.requireNonNullElse(replicas, nodes.size()))));
    }
    return moves;
  }

  private List<Move> undo(Admin admin, List<TopicPartition> partitions) {
    var moving =
        Failures.join(admin.listPartitionReassignments(Set.copyOf(partitions)).reassignments());
    List<Move> moves = new ArrayList<>();
    for (TopicPartition each : partitions) {
      PartitionReassignment move = moving.get(each);
      if (move != null) {
        List<Integer> back =
            move.replicas().stream().filter(node -> !move.addingReplicas().contains(node)).toList();
        moves.add(new Move(name, each.partition(), move.replicas(), back));
      }
    }
    return moves;
  }

  /** A node may not have heard of a move yet, so one look that finds none proves nothing. */
  private void await(Admin admin, List<Move> moves) {
    Set<TopicPartition> partitions =
        moves.stream().map(move -> new TopicPartition(name, move.partition())).collect(toSet());
    try (var progress = new Progress(output.terminal(), "Moving", moves.size())) {
      for (int quietLooks = 0; quietLooks < 10; ) {
        int moving =
            Failures.join(admin.listPartitionReassignments(partitions).reassignments()).size();
        List<TopicPartitionInfo> now = new TopicAdmin(admin).find(name).partitions();
        long done =
            moves.stream().filter(move -> hasArrived(move, now.get(move.partition()))).count();
        if (done == moves.size() && moving == 0) {
          return;
        }
        progress.update(done, () -> done + " of " + Text.count(moves.size(), "partition"));
        quietLooks = moving == 0 ? quietLooks + 1 : 0;
        LockSupport.parkNanos(LOOK_NANOS);
      }
    }
    throw new Failure("The move was called off, or replaced by another");
  }

  private static boolean hasArrived(Move move, TopicPartitionInfo partition) {
    return Set.copyOf(TopicAdmin.ids(partition.replicas())).equals(Set.copyOf(move.to()));
  }
}
