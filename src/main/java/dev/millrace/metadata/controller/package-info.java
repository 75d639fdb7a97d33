/**
 * The controller, which decides every change to the metadata, and its client. Start at {@link
 * dev.millrace.metadata.controller.Controller}, which routes each request to its rule. The rules do
 * no I/O: each adds changes to a delta.
 *
 * <ul>
 *   <li>ISR changes: {@code AlterPartitionHandler}, and {@code NodeFencer} for nodes that go down
 *   <li>leaders: {@code LeaderElection}, and {@code UncleanRecovery} when the ISR is empty
 *   <li>replicas: {@code ReplicaPlacer} and {@code PartitionReassignments}
 *   <li>epochs and the ELR, for all of these: {@code PartitionChangeBuilder}
 * </ul>
 */
@NullMarked
package dev.millrace.metadata.controller;

import org.jspecify.annotations.NullMarked;
