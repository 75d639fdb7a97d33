package dev.millrace.partition;

import dev.millrace.bus.Courier;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.ControllerClient;
import dev.millrace.metadata.ControllerRequest.ProposeInSync;
import dev.millrace.metadata.Member;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Placement;
import dev.millrace.model.PartitionId;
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
final class Surroundings {
  private static final Logger LOG = LoggerFactory.getLogger(Partition.class);

  /**
   * An idempotency key takes about 200 bytes for its two minutes; keys get a sixteenth of the heap.
   */
  private static final long MAX_KEYS_A_NODE = Runtime.getRuntime().maxMemory() / 16 / 200;

  private final Loop loop;
  private final Courier courier;
  private final PartitionService.Shared shared;
  private final ControllerClient controller;
  private final Flusher flusher;
  private final Fetchers fetchers = new Fetchers(this);
  private List<Leader> staged = new ArrayList<>();
  private long keys;

  Surroundings(Loop loop, Courier courier, PartitionService.Shared shared) {
    this.loop = loop;
    this.courier = courier;
    this.shared = shared;
    controller = new ControllerClient(loop, courier, shared.view());
    flusher = new Flusher(loop);
  }

  int node() {
    return courier.address().node();
  }

  UUID run() {
    return shared.run();
  }

  Loop loop() {
    return loop;
  }

  Courier courier() {
    return courier;
  }

  MetadataView view() {
    return shared.view();
  }

  DiskReserve reserve() {
    return shared.reserve();
  }

  PartitionMeters meters() {
    return shared.meters();
  }

  Flusher flusher() {
    return flusher;
  }

  Fetchers fetchers() {
    return fetchers;
  }

  void storeAtEndOfTurn(Leader leader) {
    if (staged.isEmpty()) {
      loop.endOfTurn(this::storeStaged);
    }
    staged.add(leader);
  }

  /**
   * Asks once for this in-sync set. A member that was not heard from goes by its registered run.
   */
  void propose(
      PartitionId id,
      Placement placement,
      List<Integer> inSync,
      IntFunction<@Nullable UUID> heardRun) {
    Map<Integer, UUID> runs = new TreeMap<>();
    for (int node : inSync) {
      Member member = view().current().member(node);
      UUID heard = placement.inSync().contains(node) ? null : heardRun.apply(node);
      if (heard != null) {
        runs.put(node, heard);
      } else if (member != null) {
        runs.put(node, member.node().run());
      }
    }
    controller.tell(new ProposeInSync(id, node(), placement.version(), runs));
  }

  /** If this replica is in sync and not the only one, asks once that the others go on alone. */
  void resign(PartitionId id, Placement placement) {
    List<Integer> others = placement.inSync().stream().filter(node -> node != node()).toList();
    if (placement.inSync().contains(node()) && !others.isEmpty()) {
      propose(id, placement, others, node -> null);
    }
  }

  /** Forgetting a key early would break its promise, so past the bound new ones must wait. */
  boolean admitKey() {
    return ++keys <= MAX_KEYS_A_NODE / shared.owners().local().size();
  }

  void recountKeys(long count) {
    keys = count;
  }

  void warn(String what, Throwable cause) {
    LOG.warn("{}: {}", what, cause.toString());
  }

  private void storeStaged() {
    List<Leader> storing = staged;
    staged = new ArrayList<>();
    storing.forEach(Leader::store);
  }
}
