package dev.millrace.partition.replica;

import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.controller.ControllerRequest.AlterPartition;
import dev.millrace.model.PartitionId;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Sends proposed ISR changes to the controller. A proposal is sent once, and its outcome arrives as
 * metadata, so callers repeat it until the partition epoch changes.
 */
public final class AlterPartitionSender {
  private final int localNode;
  private final MetadataView view;
  private final Consumer<AlterPartition> controller;

  public AlterPartitionSender(
      int localNode, MetadataView view, Consumer<AlterPartition> controller) {
    this.localNode = localNode;
    this.view = view;
    this.controller = controller;
  }

  /**
   * A joining replica is named by the incarnation that caught up, so that the controller can reject
   * one that has restarted since. The others are named by their registered incarnations.
   */
  public void proposeIsr(
      PartitionId id,
      PartitionState current,
      List<Integer> isr,
      IntFunction<@Nullable UUID> fetchedIncarnation) {
    Map<Integer, UUID> incarnations = new TreeMap<>();
    for (int node : isr) {
      NodeRegistration registration = view.current().registration(node);
      UUID fetched = current.isr().contains(node) ? null : fetchedIncarnation.apply(node);
      if (fetched != null) {
        incarnations.put(node, fetched);
      } else if (registration != null) {
        incarnations.put(node, registration.node().incarnation());
      }
    }
    controller.accept(new AlterPartition(id, localNode, current.partitionEpoch(), incarnations));
  }

  /** Proposes an empty ISR, which leaves the partition without a leader. */
  public void resignAsOnlyReplica(PartitionId id, PartitionState current) {
    proposeIsr(id, current, List.of(), node -> null);
  }

  /** Proposes an ISR without this node, if it is in the ISR and not the only member. */
  public void leaveIsr(PartitionId id, PartitionState current) {
    List<Integer> others = current.isr().stream().filter(node -> node != localNode).toList();
    if (current.isr().contains(localNode) && !others.isEmpty()) {
      proposeIsr(id, current, others, node -> null);
    }
  }
}
