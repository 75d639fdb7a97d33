package dev.millrace.cli.cluster;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.cli.common.NodeQueries;
import dev.millrace.cli.common.TextFormat;
import dev.millrace.client.internal.common.ClientErrors;
import dev.millrace.client.internal.view.Connector;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.TopicPartition;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "balance",
    description = "Spreads replicas and leaders evenly over all nodes.",
    footerHeading = "%nExamples:%n",
    footer = {"  millrace cluster balance --dry-run", "  millrace cluster balance --wait"})
final class BalanceCluster extends AdminCommand {
  private static final short BALANCE_API = 19_010;

  /** The broker's response. */
  public record Plan(List<PartitionMove> moves, int remaining) {}

  @Option(names = "--keep-placed", description = "Leave alone the topics whose nodes a user chose.")
  private boolean keepsPlaced;

  @Option(names = "--wait", description = "Return only when no replica is moving.")
  private boolean waits;

  @Option(names = "--dry-run", description = "Show the plan, and move nothing.")
  private boolean dryRun;

  @Override
  protected void run(Admin admin) {
    var request = new JsonObject().put("keepPlaced", keepsPlaced).put("dryRun", dryRun);
    Plan plan = new Connector(clientOptions()).callOnce(BALANCE_API, request).mapTo(Plan.class);
    if (output.isJson() || !plan.moves().isEmpty()) {
      output.result(plan.moves(), PartitionMove.tableOf(plan.moves()));
    }
    List<PartitionMove> awaited = withMovesUnderWay(admin, plan.moves());
    output.terminal().note(summary(admin, plan, awaited.size() - plan.moves().size()));
    if (waits && !dryRun && !awaited.isEmpty()) {
      var waiter = new MoveWaiter(admin, output.terminal());
      waiter.await(awaited);
      waiter.awaitPreferredLeaders(awaited);
    }
  }

  /** The controller may have begun by itself, and the plan takes those moves as done. */
  private static List<PartitionMove> withMovesUnderWay(Admin admin, List<PartitionMove> planned) {
    Map<TopicPartition, PartitionMove> all = new LinkedHashMap<>();
    ClientErrors.join(admin.listPartitionReassignments().reassignments())
        .forEach(
            (id, move) -> {
              List<Integer> to = new ArrayList<>(move.replicas());
              to.removeAll(move.removingReplicas());
              all.put(id, new PartitionMove(id.topic(), id.partition(), move.replicas(), to));
            });
    planned.forEach(move -> all.put(move.id(), move));
    return List.copyOf(all.values());
  }

  private String summary(Admin admin, Plan plan, int underWay) {
    if (plan.moves().isEmpty()) {
      return underWay == 0
          ? "The cluster is balanced."
          : "The cluster is balanced after the "
              + TextFormat.count(underWay, "move")
              + " under way.";
    }
    Map<TopicPartition, Long> sizes = NodeQueries.partitionSizes(admin);
    long bytes =
        plan.moves().stream()
            .mapToLong(move -> move.newReplicas() * sizes.getOrDefault(move.id(), 0L))
            .sum();
    return "%s %s, with %s to copy.%s"
        .formatted(
            dryRun ? "This dry run would move" : "Moving",
            TextFormat.count(plan.moves().size(), "partition"),
            TextFormat.bytes(bytes),
            plan.remaining() == 0
                ? ""
                : " Balance again for " + TextFormat.number(plan.remaining()) + " more.");
  }
}
