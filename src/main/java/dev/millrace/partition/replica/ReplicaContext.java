package dev.millrace.partition.replica;

import dev.millrace.bus.Loop;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.controller.ControllerClient;
import dev.millrace.metadata.controller.ControllerRequest.AlterPartition;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.PartitionService;
import dev.millrace.partition.follower.ReplicaFetcherManager;
import dev.millrace.partition.leader.PartitionLeader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the partitions of one verticle share. */
public final class ReplicaContext {
  private static final Logger LOG = LoggerFactory.getLogger(Replica.class);

  /**
   * An idempotency key takes about 200 bytes for its two minutes; keys get a sixteenth of the heap.
   */
  private static final long MAX_KEYS_A_NODE = Runtime.getRuntime().maxMemory() / 16 / 200;

  private final Loop loop;
  private final RpcEndpoint rpc;
  private final PartitionService.NodeResources shared;
  private final ControllerClient controller;
  private final FlushScheduler flushScheduler;
  private final ReplicaFetcherManager fetchers = new ReplicaFetcherManager(this);
  private List<PartitionLeader> staged = new ArrayList<>();
  private long keys;

  public ReplicaContext(Loop loop, RpcEndpoint rpc, PartitionService.NodeResources shared) {
    this.loop = loop;
    this.rpc = rpc;
    this.shared = shared;
    controller = new ControllerClient(loop, rpc, shared.view());
    flushScheduler = new FlushScheduler(loop);
  }

  public int node() {
    return rpc.address().node();
  }

  public UUID incarnation() {
    return shared.incarnation();
  }

  public Loop loop() {
    return loop;
  }

  public RpcEndpoint rpc() {
    return rpc;
  }

  public MetadataView view() {
    return shared.view();
  }

  public DiskReserve reserve() {
    return shared.reserve();
  }

  public PartitionMeters meters() {
    return shared.meters();
  }

  public FlushScheduler flushScheduler() {
    return flushScheduler;
  }

  public ReplicaFetcherManager fetchers() {
    return fetchers;
  }

  public void storeAtEndOfTurn(PartitionLeader leader) {
    if (staged.isEmpty()) {
      loop.endOfTurn(this::storeStaged);
    }
    staged.add(leader);
  }

  /**
   * Asks once for this in-sync set. A member that was not heard from goes by its registered run.
   */
  public void proposeIsr(
      PartitionId id,
      PartitionState partitionState,
      List<Integer> isr,
      IntFunction<@Nullable UUID> fetchedIncarnation) {
    Map<Integer, UUID> incarnations = new TreeMap<>();
    for (int node : isr) {
      NodeRegistration member = view().current().registration(node);
      UUID fetched = partitionState.isr().contains(node) ? null : fetchedIncarnation.apply(node);
      if (fetched != null) {
        incarnations.put(node, fetched);
      } else if (member != null) {
        incarnations.put(node, member.node().incarnation());
      }
    }
    controller.sendOnce(
        new AlterPartition(id, node(), partitionState.partitionEpoch(), incarnations));
  }

  /** If this replica is in sync and not the only one, asks once that the others go on alone. */
  public void leaveIsr(PartitionId id, PartitionState partitionState) {
    List<Integer> others = partitionState.isr().stream().filter(node -> node != node()).toList();
    if (partitionState.isr().contains(node()) && !others.isEmpty()) {
      proposeIsr(id, partitionState, others, node -> null);
    }
  }

  /** Forgetting a key early would break its promise, so past the bound new ones must wait. */
  public boolean admitIdempotencyKey() {
    return ++keys <= MAX_KEYS_A_NODE / shared.owners().local().size();
  }

  public void recountKeys(long count) {
    keys = count;
  }

  public void warn(String what, Throwable cause) {
    LOG.warn("{}: {}", what, cause.toString());
  }

  private void storeStaged() {
    List<PartitionLeader> storing = staged;
    staged = new ArrayList<>();
    storing.forEach(PartitionLeader::writeBuffered);
  }
}
