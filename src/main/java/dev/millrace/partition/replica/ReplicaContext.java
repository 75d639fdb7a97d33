package dev.millrace.partition.replica;

import dev.millrace.bus.Loop;
import dev.millrace.metadata.MetadataView;
import dev.millrace.partition.repair.RepairContext;
import java.util.UUID;

/**
 * The services that all replicas of one verticle use, whatever their role.
 *
 * @param incarnation the one that this node is registered under
 */
public record ReplicaContext(
    int node,
    UUID incarnation,
    Loop loop,
    MetadataView view,
    DiskReserve reserve,
    PartitionMeters meters,
    FlushScheduler flushScheduler,
    AlterPartitionSender alterPartition,
    RepairContext repair) {}
